#include "brick/sections.h"

#include <fcntl.h>
#include <inttypes.h>

#include "io/fs.h"

#define SECTION_ENTRIES (INDEX_SECTION_BYTES / INDEX_ENTRY_BYTES)

/* This rank's entries on their way to the ranks that write them. */
struct delivery {
    struct numbered_entry *outbox, *inbox;
    size_t inbox_count;
    VECTOR(struct parcel) parcels;
    int64_t *counts; /* of entries, by section */
    int64_t *ends;   /* of blocks, by file */
};

static int64_t section_count(const struct file_spec *index)
{
    return MAX(divide_up(index->size, INDEX_SECTION_BYTES), 1);
}

static int rank_of_section(const struct team *team, const struct file_spec *index, int64_t section)
{
    return (int)(section * team->size / section_count(index));
}

static int64_t share_start(const struct team *team, const struct file_spec *index, int rank)
{
    int64_t section = divide_up(rank * section_count(index), team->size);
    return MIN(section * INDEX_SECTION_BYTES, index->size);
}

struct share share_of(const struct team *team, const struct file_spec *index)
{
    return (struct share){share_start(team, index, team->rank),
                          share_start(team, index, team->rank + 1)};
}

/* An empty index is still a file, and has a hash. */
static bool has_sections(const struct team *team, struct share share)
{
    return team->rank == 0 || share.from < share.to;
}

kiln_status share_write(struct transfer *transfer, const struct numbered_entry *entries,
                        uint64_t *hash)
{
    const struct transfer_request *request = &transfer->request;
    struct share share = share_of(request->team, request->index);
    *hash = 0;
    if (!has_sections(request->team, share))
        return KILN_OK;
    char path[PATH_MAX], *bytes;
    size_t size = (size_t)(share.to - share.from);
    TRY(fs_path(path, "%s/%s", request->directory, request->index->name));
    TRY(ALLOCATE(bytes, size));
    for (size_t i = 0; i < size / INDEX_ENTRY_BYTES; i++)
        memcpy(bytes + (entries[i].number * INDEX_ENTRY_BYTES - share.from), entries[i].bytes,
               INDEX_ENTRY_BYTES);
    *hash = index_hash(bytes, size, share.from);

    int fd;
    kiln_status status = fs_open(&fd, path, O_WRONLY | O_CREAT, name_patience(request));
    THEN(status, unsynced_add(&transfer->unsynced, fd, path,
                              fs_write_at(fd, path, bytes, size, share.from)));
    free(bytes);
    return status;
}

static int compare_numbers(const void *a, const void *b)
{
    return ORDER_OF(((const struct numbered_entry *)a)->number,
                    ((const struct numbered_entry *)b)->number);
}

static kiln_status pack(const struct transfer *transfer, struct delivery *delivery)
{
    const struct transfer_request *request = &transfer->request;
    struct share share = share_of(request->team, request->index);
    size_t count = transfer->plan.blocks.count;
    delivery->inbox_count = (size_t)(share.to - share.from) / INDEX_ENTRY_BYTES;
    TRY(ALLOCATE(delivery->inbox, delivery->inbox_count));
    TRY(ALLOCATE(delivery->outbox, count));
    TRY(ALLOCATE(delivery->counts, section_count(request->index)));
    TRY(ALLOCATE(delivery->ends, request->file_count));
    for (size_t i = 0; i < count; i++) {
        const struct block *block = &transfer->plan.blocks.items[i];
        delivery->outbox[i].number = block->number;
        index_encode(&block->entry, delivery->outbox[i].bytes);
        delivery->counts[block->number / SECTION_ENTRIES]++;
        int64_t *end = &delivery->ends[block->entry.file];
        *end = MAX(*end, block->entry.offset + block->entry.length);
    }
    sort_unless_ordered(delivery->outbox, count, sizeof *delivery->outbox, compare_numbers);

    for (size_t first = 0; first < count;) {
        int64_t section = delivery->outbox[first].number / SECTION_ENTRIES;
        struct parcel parcel = {
            .rank = rank_of_section(request->team, request->index, section),
            .data = &delivery->outbox[first],
            .bytes = (size_t)delivery->counts[section] * sizeof *delivery->outbox,
        };
        TRY(PUSH(delivery->parcels, parcel));
        first += (size_t)delivery->counts[section];
    }
    return KILN_OK;
}

/* Or a rank would wait for ever for entries that none has. All ranks get the same answer. */
static kiln_status check_counts(const struct transfer_request *request, int64_t *counts)
{
    int64_t sections = section_count(request->index);
    TRY(team_reduce(request->team, counts, (size_t)sections, REDUCE_SUM));
    for (int64_t i = 0; i < sections; i++) {
        int64_t planned =
            MIN(request->index->size / INDEX_ENTRY_BYTES - i * SECTION_ENTRIES, SECTION_ENTRIES);
        if (counts[i] != planned)
            return FAIL(KILN_ERR_STATE,
                        "the ranks wrote %" PRId64 " blocks where %" PRId64 " were planned",
                        counts[i], planned);
    }
    return KILN_OK;
}

static kiln_status deliver(struct transfer *transfer, struct delivery *delivery,
                           struct file_spec *files, uint64_t *hash)
{
    const struct transfer_request *request = &transfer->request;
    const struct team *team = request->team;
    TRY(team_agree(team, pack(transfer, delivery)));
    TRY(check_counts(request, delivery->counts));
    TRY(team_reduce(team, delivery->ends, request->file_count, REDUCE_MAX));
    for (size_t i = 0; i < request->file_count; i++)
        files[i].size = delivery->ends[i];
    kiln_status status =
        team_exchange(team, delivery->parcels.items, delivery->parcels.count, delivery->inbox,
                      delivery->inbox_count * sizeof *delivery->inbox);
    THEN(status, share_write(transfer, delivery->inbox, hash));
    TRY(team_agree(team, status));
    return team_reduce(team, hash, 1, REDUCE_XOR);
}

kiln_status transfer_write_index(struct transfer *transfer, struct file_spec *files, uint64_t *hash)
{
    struct delivery delivery = {0};
    kiln_status status = deliver(transfer, &delivery, files, hash);
    free(delivery.outbox);
    free(delivery.inbox);
    free(delivery.parcels.items);
    free(delivery.counts);
    free(delivery.ends);
    return status;
}

kiln_status share_hash(const struct team *team, const char *directory,
                       const struct file_spec *index, double patience, uint64_t *hash)
{
    struct share share = share_of(team, index);
    *hash = 0;
    if (!has_sections(team, share))
        return KILN_OK;
    char path[PATH_MAX], *section;
    int fd;
    TRY(fs_path(path, "%s/%s", directory, index->name));
    TRY(file_spec_open(&fd, path, index, 0, team->rank == 0 ? 0 : patience));
    kiln_status status = ALLOCATE(section, MIN(index->size, INDEX_SECTION_BYTES));
    do {
        size_t size = (size_t)MIN(share.to - share.from, INDEX_SECTION_BYTES);
        THEN(status, fs_read_at(fd, path, section, size, size, share.from));
        if (status >= 0)
            *hash ^= index_hash(section, size, share.from);
        share.from += INDEX_SECTION_BYTES;
    } while (status >= 0 && share.from < share.to);
    free(section);
    fs_close(fd);
    return status;
}

kiln_status transfer_check_index(const struct team *team, const char *directory,
                                 const struct file_spec *index, double patience, uint64_t hash)
{
    uint64_t found;
    if (section_count(index) == 1) {
        TRY(share_hash(team, directory, index, patience, &found));
    } else {
        /* Or the other ranks would wait for a name that is missing, and not just late. */
        TRY(team_follow(team, team->rank == 0 ? file_spec_check(directory, index) : KILN_OK));
        TRY(team_agree(team, share_hash(team, directory, index, patience, &found)));
        TRY(team_reduce(team, &found, 1, REDUCE_XOR));
    }
    if (team->rank == 0 && found != hash)
        return FAIL(KILN_ERR_DAMAGED,
                    "%s is altered: expected the checksum %016" PRIx64 ", found %016" PRIx64,
                    index->name, hash, found);
    return KILN_OK;
}
