/* What a job or an operator does in a trial, and what must hold straight afterwards. */
#include <stdlib.h>
#include <string.h>

#include "trial.h"

static bool job_goes_on(const struct trial *trial)
{
    return trial->disturbance->effect != DEADLY;
}

static kiln_status open_store(struct trial *trial, kiln_store **store, const char *more_options)
{
    kiln_status status =
        AGREED(kiln_open(store, comm, trial->store, text("%s,%s", trial->options, more_options)));
    CHECK((status < 0) == (*store == NULL));
    return status;
}

static kiln_store *resume(struct trial *trial, const char *more_options)
{
    kiln_store *store;
    int64_t step;
    OK(open_store(trial, &store, more_options));
    state_bind(&trial->state, store);
    OK(state_restore(&trial->state, store, &step));
    return store;
}

static kiln_status save_step(struct trial *trial, kiln_store *store, int64_t step)
{
    kiln_status status =
        AGREED(state_save(&trial->state, store, step, strstr(trial->options, "async=on")));
    if (status == KILN_OK) {
        trial->expected.required |= STEP(step);
        trial->expected.acknowledged = step;
    } else if (job_goes_on(trial) && !trial->disturbance->lasts &&
               !trial->board->by_visitor.at_risk) {
        trial->expected.forbidden |= STEP(step);
    }
    return status;
}

/* Data that a failed call may have lost must never be acknowledged. */
static void check_not_overlooked(const struct trial *trial, kiln_status status)
{
    const struct board *board = trial->board;
    unsigned vital = CALL_WRITE | CALL_SYNC | (board->call.by_kiln ? CALL_CLOSE_WRITTEN : 0);
    if (status >= 0 && trial->disturbance->effect == FAILING && (board->call.kind & vital) &&
        (strstr(board->call_path, "/.staging-") || !*logged(KILN_WARNING)) && rank == 0)
        FAIL("the failure was overlooked");
}

static void create(struct trial *trial)
{
    if (rank == 0)
        remove_tree(text("%s/work", getenv("FAULTS_ROOT")));
    trial->expected = (struct expectation){0};
    MPI_Barrier(comm);

    kiln_store *store;
    int64_t step;
    arm();
    kiln_status status = open_store(trial, &store, "");
    if (status >= 0) {
        state_bind(&trial->state, store);
        status = AGREED(state_restore(&trial->state, store, &step));
    }
    if (status >= 0)
        status = save_step(trial, store, 1);
    check_not_overlooked(trial, disarm(status));
    OK(kiln_close(store));
}

static void open_and_close(struct trial *trial)
{
    kiln_store *store;
    arm();
    kiln_status status = open_store(trial, &store, "from=elsewhere,driver=mpiio,hint.cb_nodes=1");
    disarm(status < 0 ? status : AGREED(kiln_close(store)));
}

static void restore(struct trial *trial)
{
    kiln_store *store;
    int64_t step;
    OK(open_store(trial, &store, "max_restarts=9"));
    arm();
    state_bind(&trial->state, store);
    kiln_status status = disarm(AGREED(state_restore(&trial->state, store, &step)));
    if (status < 0 && job_goes_on(trial)) {
        EXPECT(kiln_save(store, NEXT_STEP, 0), KILN_ERR_STATE, "restore");
        state_bind(&trial->state, store);
        status = AGREED(state_restore(&trial->state, store, &step));
    }
    if (job_goes_on(trial)) { /* a passing fault is no reason to fall back */
        CHECK_INT(status, KILN_OK);
        CHECK_INT(step, NEWEST_STEP);
    }
    OK(kiln_close(store));
}

/* A restore beside whoever writes to the store. */
static void watch(struct trial *trial)
{
    kiln_store *store;
    int64_t step;
    OK(open_store(trial, &store, "mode=read"));
    state_bind(&trial->state, store);
    arm();
    OK(disarm(AGREED(state_restore(&trial->state, store, &step))));
    CHECK(step >= NEWEST_STEP);
    OK(kiln_close(store));
}

static void read_field(struct trial *trial)
{
    kiln_checkpoint *checkpoint;
    kiln_field field = state_field(&trial->state);
    state_fill(&trial->state, 0);
    arm();
    kiln_status status =
        AGREED(kiln_checkpoint_open(&checkpoint, comm, trial->store, KILN_LATEST, trial->options));
    if (status >= 0)
        status = AGREED(kiln_checkpoint_read(checkpoint, &field, 1));
    if (disarm(status) >= 0) {
        int64_t step = kiln_checkpoint_info(checkpoint)->step;
        CHECK(step >= NEWEST_STEP);
        state_check_field(&trial->state, step);
    }
    kiln_checkpoint_close(checkpoint);
}

static void save(struct trial *trial)
{
    kiln_store *store = resume(trial, "");
    arm();
    kiln_status status = disarm(save_step(trial, store, NEXT_STEP));
    check_not_overlooked(trial, status);
    if (trial->disturbance->effect == VISIT) {
        CHECK(status == KILN_OK || status == KILN_ERR_BUSY);
    } else if (job_goes_on(trial)) {
        /* Only the debris that was there before may be left, unless the program was warned. */
        if (rank == 0 && !*logged(KILN_WARNING))
            CHECK_INT(count_matches(text("%s/.staging-*", trial->store)),
                      count_matches(text("%s/.staging-00000000-*", trial->store)));
        if (rank == 0) /* whatever went wrong, the store is never set back */
            CHECK(count_matches(text("%s/*-step-[34]", trial->store)) > 0);
        OK(save_step(trial, store, NEXT_STEP + 1));
        trial->has_saved_again = true;
    }
    OK(kiln_close(store));
}

static void expect_deletions(struct trial *trial, kiln_status status, unsigned steps)
{
    trial->expected.at_risk = steps;
    if (status >= 0 && (!trial->board->has_struck || trial->disturbance->effect == HARMLESS) &&
        job_goes_on(trial))
        trial->expected.forbidden |= steps;
}

/* Retention runs on until the close. */
static void retain(struct trial *trial)
{
    kiln_store *store = resume(trial, "keep=1");
    arm();
    kiln_status status = save_step(trial, store, NEXT_STEP);
    OK(kiln_close(store));
    if (disarm(status) >= 0)
        expect_deletions(trial, status, STEP(MIDDLE_STEP) | STEP(NEWEST_STEP));
}

/* The catalog's calls are made by one process. */
static kiln_status as_operator(struct trial *trial, kiln_status (*act)(const struct trial *))
{
    arm();
    int status = rank == 0 ? act(trial) : KILN_OK;
    MPI_Bcast(&status, 1, MPI_INT, 0, comm);
    return disarm((kiln_status)status);
}

static kiln_status prune_alone(const struct trial *trial)
{
    kiln_catalog *outcome;
    kiln_status status = kiln_prune(trial->store, &(kiln_policy){.keep = 1}, &outcome);
    kiln_catalog_free(outcome);
    return status;
}

static void prune(struct trial *trial)
{
    kiln_status status = as_operator(trial, prune_alone);
    CHECK(status >= 0 || trial->disturbance->effect != VISIT);
    expect_deletions(trial, status, STEP(MIDDLE_STEP));
}

/* Neither a fault nor a deletion may be taken for damage, and a fault hides no checkpoint. */
static kiln_status list_alone(const struct trial *trial)
{
    kiln_catalog *catalog;
    kiln_status status = kiln_catalog_read(&catalog, trial->store);
    CHECK(status >= 0 || trial->disturbance->effect != VISIT);
    for (size_t i = 0; status >= 0 && i < catalog->count; i++)
        if (catalog->entries[i].status < 0)
            CHECK_INT(catalog->entries[i].status, trial->disturbance->status);
    if (status >= 0 && trial->disturbance->effect != VISIT)
        CHECK_INT(catalog->count, NEWEST_STEP);
    if (status >= 0)
        CHECK(catalog->entries[catalog->count - 1].info.step >= NEWEST_STEP);
    kiln_catalog_free(catalog);
    return status;
}

static void list(struct trial *trial)
{
    as_operator(trial, list_alone);
}

static void refuse_damage(void *context, const char *file, const char *field, const char *problem)
{
    (void)context, (void)field;
    FAIL("%s is reported as damaged: %s", file, problem);
}

static kiln_status verify_alone(const struct trial *trial)
{
    return kiln_verify(trial->store, MIDDLE_STEP, &(kiln_verify_hooks){.damage = refuse_damage});
}

static void verify(struct trial *trial)
{
    as_operator(trial, verify_alone);
}

static kiln_status pin_alone(const struct trial *trial)
{
    return kiln_mark(trial->store, MIDDLE_STEP, KILN_MARK_PIN);
}

static void pin(struct trial *trial)
{
    as_operator(trial, pin_alone);
}

/* A pin that was acknowledged holds, whatever a visitor or a later prune asks for. */
static void check_pin(struct trial *trial)
{
    if (trial->outcome >= 0 && rank == 0) {
        OK_LOCAL(prune_alone(trial));
        OK_LOCAL(verify_alone(trial));
    }
    check_store(trial);
}

static const struct operation operations[] = {
    {"create", create, check_store},   {"open", open_and_close, check_store},
    {"restore", restore, check_store}, {"watch", watch, check_store},
    {"read", read_field, check_store}, {"save", save, check_store},
    {"retain", retain, check_store},   {"prune", prune, check_store},
    {"list", list, check_store},       {"verify", verify, check_store},
    {"pin", pin, check_pin},           {"array", rewrite_array, check_array},
};

const struct operation *find_operation(const char *name)
{
    for (size_t i = 0; i < LENGTH(operations); i++)
        if (strcmp(operations[i].name, name) == 0)
            return &operations[i];
    FAIL("there is no operation named %s", name);
}
