#include "team/node.h"

#include "base/number.h"

struct place {
    int first_rank; /* of the node, which names it */
    int index;
    int node_size;
};

struct node {
    MPI_Comm comm;
    struct place *places; /* of every rank of the team */
    MPI_Win window;
    _Atomic int64_t *counters; /* one for each rank of the node */
    _Atomic int64_t lone_counter;
};

static kiln_status find_place(const struct team *team, struct node *node, struct place *place)
{
    *place = (struct place){.first_rank = team->rank, .node_size = 1};
    if (team->size == 1)
        return KILN_OK;
    TRY(team_check(MPI_Comm_split_type(team->comm, MPI_COMM_TYPE_SHARED, team->rank, MPI_INFO_NULL,
                                       &node->comm),
                   "MPI_Comm_split_type"));
    MPI_Comm_rank(node->comm, &place->index);
    MPI_Comm_size(node->comm, &place->node_size);
    return team_check(MPI_Bcast(&place->first_rank, 1, MPI_INT, 0, node->comm), "MPI_Bcast");
}

static kiln_status learn_nodes(struct team *team)
{
    if (team->node)
        return KILN_OK;
    struct node *node;
    kiln_status status = ALLOCATE(node, 1);
    if (node) {
        node->comm = MPI_COMM_NULL;
        node->window = MPI_WIN_NULL;
    }
    status = team_agree(team, status);

    struct place place;
    struct gathering all;
    THEN(status, team_agree(team, find_place(team, node, &place)));
    THEN(status, team_gather(team, &place, 1, sizeof place, &all));
    if (status < 0) {
        node_free(node, true);
        return status;
    }
    free(all.counts);
    node->places = all.items;
    team->node = node;
    return KILN_OK;
}

static int group_of(const struct place *place, int64_t per_node)
{
    return (int)(place->index * MIN(per_node, place->node_size) / place->node_size);
}

kiln_status node_groups(struct team *team, int64_t per_node, int **leaders)
{
    *leaders = NULL;
    TRY(learn_nodes(team));
    int *latest; /* by node: the leader of the last group seen there */
    kiln_status status = ALLOCATE(latest, team->size);
    THEN(status, ALLOCATE(*leaders, team->size));
    status = team_agree(team, status);

    const struct place *places = team->node->places;
    for (int rank = 0; status >= 0 && rank < team->size; rank++) {
        int *leader = &latest[places[rank].first_rank];
        if (places[rank].index == 0 ||
            group_of(&places[rank], per_node) != group_of(&places[*leader], per_node))
            *leader = rank;
        (*leaders)[rank] = *leader;
    }
    free(latest);
    return status;
}

static kiln_status share_counters(struct node *node, const struct place *place)
{
    if (node->counters)
        return KILN_OK;
    if (place->node_size == 1) {
        node->counters = &node->lone_counter;
        return KILN_OK;
    }
    int unit = sizeof *node->counters;
    MPI_Aint size = place->index == 0 ? (MPI_Aint)place->node_size * unit : 0;
    void *base;
    TRY(team_check(
        MPI_Win_allocate_shared(size, unit, MPI_INFO_NULL, node->comm, &base, &node->window),
        "MPI_Win_allocate_shared"));
    return team_check(MPI_Win_shared_query(node->window, 0, &size, &unit, &node->counters),
                      "MPI_Win_shared_query");
}

kiln_status node_counter(struct team *team, int64_t per_node, _Atomic int64_t **counter)
{
    TRY(learn_nodes(team));
    const struct place *place = &team->node->places[team->rank];
    kiln_status status = share_counters(team->node, place);
    if (status >= 0) {
        *counter = &team->node->counters[group_of(place, per_node)];
        atomic_store(*counter, 0);
    }
    return team_agree(team, status); /* also keeps any rank from counting before all have reset */
}

kiln_status node_size(struct team *team, int *ranks)
{
    TRY(learn_nodes(team));
    *ranks = team->node->places[team->rank].node_size;
    return KILN_OK;
}

void node_free(struct node *node, bool has_mpi)
{
    if (!node)
        return;
    if (has_mpi && node->window != MPI_WIN_NULL)
        MPI_Win_free(&node->window);
    if (has_mpi && node->comm != MPI_COMM_NULL)
        MPI_Comm_free(&node->comm);
    free(node->places);
    free(node);
}
