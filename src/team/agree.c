/* Bringing all ranks to one outcome, and checking that they were asked the same thing. */
#include "base/hash.h"
#include "base/number.h"
#include "team/team.h"

static int64_t fingerprint(const char *text)
{
    return (int64_t)(XXH3_64bits(text, strlen(text)) >> 2) + 1;
}

static kiln_status spread_failure(const struct team *team, int from, kiln_status status)
{
    struct failure failure = {0};
    failure_keep(&failure, status);
    TRY(team_check(MPI_Bcast(&failure, sizeof failure, MPI_BYTE, from, team->comm), "MPI_Bcast"));
    return failure_raise(&failure);
}

kiln_status team_settle(const struct team *team, kiln_status local)
{
    TRY(team_check_running(team));
    if (team->size == 1)
        return MIN(local, KILN_OK);
    int64_t mark = local < 0 ? fingerprint(kiln_last_error()) : 0;
    int64_t highest[] = {local < 0 ? team->size - team->rank : 0, mark, -mark};
    TRY(team_reduce(team, highest, COUNT_OF(highest), REDUCE_MAX));
    if (highest[0] == 0)
        return KILN_OK;

    int first = team->size - (int)highest[0];
    if (team->rank == first && highest[1] != -highest[2])
        error_prefix("rank %d", first);
    return spread_failure(team, first, local);
}

kiln_status team_follow(const struct team *team, kiln_status on_rank_zero)
{
    kiln_status status = on_rank_zero;
    TRY(team_await(team));
    TRY(team_broadcast(team, &status, sizeof status));
    return status < 0 && team->size > 1 ? spread_failure(team, 0, status) : status;
}

kiln_status team_report_on(MPI_Comm comm, kiln_status status)
{
    int rank = 0;
    if (status < 0 && comm != MPI_COMM_NULL && mpi_is_running())
        MPI_Comm_rank(comm, &rank);
    return rank == 0 ? error_log(status) : status;
}

kiln_status team_report(const struct team *team, kiln_status status)
{
    return team->rank == 0 ? error_log(status) : status;
}

static kiln_status quote_difference(const char *mine, const char *first)
{
    size_t line = 0;
    for (size_t i = 0; mine[i] == first[i]; i++) {
        if (!mine[i])
            return KILN_OK;
        if (mine[i] == '\n')
            line = i + 1;
    }
    mine = mine[line] ? mine + line : "nothing more";
    first = first[line] ? first + line : "nothing more";
    return FAIL(KILN_ERR_INVALID, "ranks disagree: this rank has %.*s, where rank 0 has %.*s",
                (int)MIN(strcspn(mine, "\n"), 2000U), mine, (int)MIN(strcspn(first, "\n"), 2000U),
                first);
}

kiln_status team_match(const struct team *team, const char *lines)
{
    if (team->size == 1)
        return KILN_OK;
    int64_t mark = fingerprint(lines), highest[] = {mark, -mark};
    TRY(team_reduce(team, highest, COUNT_OF(highest), REDUCE_MAX));
    if (highest[0] == -highest[1])
        return KILN_OK;

    char *first = team->rank == 0 ? (char *)lines : NULL;
    size_t size = strlen(lines);
    kiln_status status = team_share(team, &first, &size);
    THEN(status, team_agree(team, quote_difference(lines, first)));
    if (team->rank != 0)
        free(first);
    return status;
}

FILE *lines_open(struct lines *lines)
{
    *lines = (struct lines){0};
    return lines->stream = open_memstream(&lines->text, &lines->size);
}

kiln_status lines_match(struct lines *lines, const struct team *team)
{
    bool is_whole = lines->stream && !ferror(lines->stream);
    is_whole = lines->stream && fclose(lines->stream) == 0 && is_whole && lines->text;
    kiln_status status = team_agree(team, is_whole ? KILN_OK : FAIL_NO_MEMORY());
    THEN(status, team_match(team, lines->text));
    free(lines->text);
    return status;
}

kiln_status team_options(const struct team *team, const char *text, struct options *options)
{
    *options = (struct options){0};
    TRY(ERROR_IN(team_match(team, text ? text : ""), "options"));
    char *overrides = team->rank == 0 ? getenv("KILN_OPTIONS") : NULL;
    size_t size = overrides ? strlen(overrides) : 0;
    kiln_status status = team_share(team, &overrides, &size);
    THEN(status, team_agree(team, options_parse(options, text, overrides)));
    if (team->rank != 0)
        free(overrides);
    return status;
}
