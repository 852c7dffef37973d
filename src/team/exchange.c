/* Messages between few of the ranks. MPI_Alltoallv would take a step for every rank on each. */
#include <limits.h>

#include "base/memory.h"
#include "base/number.h"
#include "team/team.h"

#define PARCEL_TAG 1 /* team_send has 0 */

static kiln_status receive_all(const struct team *team, char *inbox, size_t bytes)
{
    for (size_t arrived = 0; arrived < bytes;) {
        MPI_Status found;
        int length;
        TRY(team_check(MPI_Recv(inbox + arrived, (int)MIN(bytes - arrived, (size_t)INT_MAX),
                                MPI_BYTE, MPI_ANY_SOURCE, PARCEL_TAG, team->comm, &found),
                       "MPI_Recv"));
        MPI_Get_count(&found, MPI_BYTE, &length);
        arrived += (size_t)length;
    }
    return KILN_OK;
}

kiln_status team_exchange(const struct team *team, struct parcel *parcels, size_t count,
                          void *inbox, size_t bytes)
{
    if (team->size == 1) {
        for (size_t i = 0; i < count; i++)
            inbox = mempcpy(inbox, parcels[i].data, parcels[i].bytes);
        return KILN_OK;
    }
    for (struct parcel *parcel = parcels; parcel < parcels + count; parcel++)
        TRY(team_check(MPI_Isend(parcel->data, (int)parcel->bytes, MPI_BYTE, parcel->rank,
                                 PARCEL_TAG, team->comm, &parcel->request),
                       "MPI_Isend"));
    TRY(receive_all(team, inbox, bytes));
    for (size_t i = 0; i < count; i++)
        TRY(team_check(MPI_Wait(&parcels[i].request, MPI_STATUS_IGNORE), "MPI_Wait"));
    return KILN_OK;
}
