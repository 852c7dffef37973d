#include "team/team.h"

#include <limits.h>
#include <sched.h>

#include "base/number.h"
#include "team/node.h"

#define SECONDS_BEFORE_SLEEP 0.003
#define SLEEP_NANOSECONDS 50000L

kiln_status team_check(int code, const char *action)
{
    if (code == MPI_SUCCESS)
        return KILN_OK;
    char words[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, words, &length);
    return FAIL(KILN_ERR_MPI, "%s: %s", action, words);
}

MPI_Comm kiln_comm_null(void)
{
    return MPI_COMM_NULL;
}

bool mpi_is_running(void)
{
    int initialized, finalized;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    return initialized && !finalized;
}

kiln_status team_open(struct team *team, MPI_Comm comm)
{
    *team = TEAM_ALONE;
    if (comm == MPI_COMM_NULL)
        return KILN_OK;
    int between_groups;
    if (!mpi_is_running())
        return FAIL(KILN_ERR_STATE, "a communicator works only between MPI_Init and MPI_Finalize; "
                                    "pass MPI_COMM_NULL to work without MPI");
    TRY(team_check(MPI_Comm_test_inter(comm, &between_groups), "MPI_Comm_test_inter"));
    if (between_groups)
        return FAIL(KILN_ERR_INVALID, "the communicator is an intercommunicator");
    MPI_Comm own;
    TRY(team_check(MPI_Comm_dup(comm, &own), "MPI_Comm_dup"));
    team->comm = own;
    MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
    MPI_Comm_rank(own, &team->rank);
    MPI_Comm_size(own, &team->size);
    return KILN_OK;
}

void team_close(struct team *team)
{
    bool has_mpi = team->comm != MPI_COMM_NULL && mpi_is_running();
    node_free(team->node, has_mpi);
    team->node = NULL;
    if (has_mpi)
        MPI_Comm_free(&team->comm);
    team->comm = MPI_COMM_NULL;
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF. */
static int on_attribute_deleted(MPI_Comm comm, int key, void *attribute, void *unused)
{
    (void)comm, (void)key, (void)unused;
    struct finalize_hook *hook = attribute;
    if (hook->is_set)
        hook->run(hook->context);
    hook->is_set = false;
    return MPI_SUCCESS;
}

kiln_status finalize_hook_set(struct finalize_hook *hook, void (*run)(void *), void *context)
{
    *hook = (struct finalize_hook){.run = run, .context = context};
    TRY(team_check(
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_attribute_deleted, &hook->key, NULL),
        "MPI_Comm_create_keyval"));
    TRY(team_check(MPI_Comm_set_attr(MPI_COMM_SELF, hook->key, hook), "MPI_Comm_set_attr"));
    hook->is_set = true;
    return KILN_OK;
}

void finalize_hook_clear(struct finalize_hook *hook)
{
    if (!hook->is_set)
        return;
    hook->is_set = false;
    MPI_Comm_delete_attr(MPI_COMM_SELF, hook->key);
    MPI_Comm_free_keyval(&hook->key);
}

kiln_status team_check_running(const struct team *team)
{
    if (team->comm == MPI_COMM_NULL || mpi_is_running())
        return KILN_OK;
    return FAIL(KILN_ERR_STATE, "this call must come before MPI_Finalize");
}

static kiln_status wait_gently(MPI_Request *request)
{
    for (double began = steady_seconds();;) {
        bool done;
        TRY(team_test(request, &done));
        if (done)
            return KILN_OK;
        if (steady_seconds() - began < SECONDS_BEFORE_SLEEP)
            sched_yield();
        else
            nanosleep(&(struct timespec){.tv_nsec = SLEEP_NANOSECONDS}, NULL);
    }
}

kiln_status team_await(const struct team *team)
{
    TRY(team_check_running(team));
    if (team->size == 1)
        return KILN_OK;
    MPI_Request request;
    TRY(team_check(MPI_Ibarrier(team->comm, &request), "MPI_Ibarrier"));
    return wait_gently(&request);
}

kiln_status team_broadcast(const struct team *team, void *data, size_t bytes)
{
    TRY(team_check_running(team));
    if (team->size == 1)
        return KILN_OK;
    return team_check(MPI_Bcast(data, (int)bytes, MPI_BYTE, 0, team->comm), "MPI_Bcast");
}

kiln_status team_share(const struct team *team, char **data, size_t *size)
{
    TRY(team_broadcast(team, size, sizeof *size));
    if (*size > INT_MAX)
        return FAIL(KILN_ERR_INVALID, "a description of %zu bytes is too large to share", *size);
    TRY(team_agree(team, team->rank == 0 ? KILN_OK : ALLOCATE(*data, *size + 1)));
    return team_broadcast(team, *data, *size);
}

kiln_status team_reduce(const struct team *team, void *values, size_t count, enum reduction how)
{
    TRY(team_check_running(team));
    if (team->size == 1 || count == 0)
        return KILN_OK;
    const MPI_Op operations[] = {MPI_MAX, MPI_SUM, MPI_BOR, MPI_BXOR, MPI_MIN};
    MPI_Datatype type = how == REDUCE_MIN_DOUBLE ? MPI_DOUBLE : MPI_INT64_T;
    return team_check(
        MPI_Allreduce(MPI_IN_PLACE, values, (int)count, type, operations[how], team->comm),
        "MPI_Allreduce");
}

kiln_status team_prefix(const struct team *team, int64_t *values, int64_t *through, size_t count)
{
    memcpy(through, values, count * sizeof *values);
    if (team->size > 1 && count > 0)
        TRY(team_check(MPI_Scan(values, through, (int)count, MPI_INT64_T, MPI_SUM, team->comm),
                       "MPI_Scan"));
    return team_reduce(team, values, count, REDUCE_SUM);
}

static kiln_status gather_items(const struct team *team, const void *items, int count,
                                size_t item_size, struct gathering *all, int *offsets)
{
    if (team->size == 1) {
        if (count > 0)
            memcpy(all->items, items, (size_t)count * item_size);
        return KILN_OK;
    }
    MPI_Datatype item;
    TRY(team_check(MPI_Type_contiguous((int)item_size, MPI_BYTE, &item), "MPI_Type_contiguous"));
    MPI_Type_commit(&item);
    int code =
        MPI_Allgatherv(items, count, item, all->items, all->counts, offsets, item, team->comm);
    MPI_Type_free(&item);
    return team_check(code, "gathering from all ranks");
}

static kiln_status gather(const struct team *team, const void *items, int count, size_t item_size,
                          struct gathering *all, int *offsets)
{
    all->counts[0] = count;
    if (team->size > 1)
        TRY(team_check(MPI_Allgather(&count, 1, MPI_INT, all->counts, 1, MPI_INT, team->comm),
                       "MPI_Allgather"));
    for (int rank = 0; rank < team->size; rank++) {
        offsets[rank] = (int)all->total;
        all->total += (size_t)all->counts[rank];
        if (all->total >= INT_MAX)
            return FAIL(KILN_ERR_INVALID, "the ranks hold more than %d boxes", INT_MAX - 1);
    }
    char *bytes;
    kiln_status status = ALLOCATE(bytes, all->total * item_size);
    all->items = bytes;
    TRY(team_agree(team, status));
    return gather_items(team, items, count, item_size, all, offsets);
}

kiln_status team_gather(const struct team *team, const void *items, size_t count, size_t item_size,
                        struct gathering *all)
{
    *all = (struct gathering){0};
    int *offsets;
    kiln_status status = ALLOCATE(offsets, team->size);
    THEN(status, ALLOCATE(all->counts, team->size));
    status = team_agree(team, status);
    THEN(status, gather(team, items, (int)MIN(count, (size_t)INT_MAX), item_size, all, offsets));
    free(offsets);
    if (status < 0) {
        free(all->items);
        free(all->counts);
        *all = (struct gathering){0};
    }
    return status;
}

kiln_status team_send(const struct team *team, int peer, const void *data, size_t bytes,
                      MPI_Request *request)
{
    return team_check(MPI_Issend(data, (int)bytes, MPI_BYTE, peer, 0, team->comm, request),
                      "MPI_Issend");
}

kiln_status team_receive(const struct team *team, int peer, void *data, size_t bytes,
                         MPI_Request *request)
{
    return team_check(MPI_Irecv(data, (int)bytes, MPI_BYTE, peer, 0, team->comm, request),
                      "MPI_Irecv");
}

kiln_status team_test(MPI_Request *request, bool *done)
{
    int flag = 0;
    int code = MPI_Test(request, &flag, MPI_STATUS_IGNORE);
    *done = flag;
    return team_check(code, "MPI_Test");
}
