/* Runs the real tiling check, planner, metadata and index code in one process, for a simulated job.
 *
 *     scale DIRECTORY RANKS GRID SHARDS [staggered]
 *
 * GRID is as for kiln_split: 0x1x1 makes slabs, and 0x0x0 cubes. Shards are saved from the grid
 * SHARDS, and restored onto GRID. Each rank holds 1 GB of four float64 fields; staggered ones have
 * a decomposition each. Prints one JSON object. */
#include <fcntl.h>
#include <malloc.h>
#include <math.h>
#include <stdio.h>

#include "../unit/sending.h"
#include "brick/sections.h"
#include "driver/system.h"
#include "format/metadata.h"
#include "io/fs.h"

#define FIELDS 4
#define BYTES_PER_RANK 1e9
#define RANKS_PER_SHARD 32
#define SAMPLED_RANKS 5
#define SAMPLED_MESSAGES 5000000

struct job {
    const char *directory;
    int grid[3], shards[3];
    size_t map_count;
    struct team team;
    struct options options;
    kiln_field_info infos[FIELDS];
    struct rank_map *maps[FIELDS];
    struct transfer_field fields[FIELDS];
};

/* The worst of both layouts and of the sampled ranks. */
struct costs {
    double plan, metadata, index, restore; /* seconds */
    int64_t memory, metadata_bytes;
    double index_held, index_read; /* shares of all of it */
};

static void require(kiln_status status)
{
    if (error_log(status) < 0)
        exit(2);
}

static bool cuts_only(const int *grid, int axis)
{
    return grid[(axis + 1) % 3] == 1 && grid[(axis + 2) % 3] == 1;
}

/* A cube, stretched along any axis that has fewer planes than slabs. */
static void choose_shape(const struct job *job, int64_t *shape)
{
    double cells = BYTES_PER_RANK * job->team.size / FIELDS / sizeof(double), left = cells;
    int free_axes = 3;
    for (int d = 0; d < 3; d++)
        if ((cuts_only(job->grid, d) || cuts_only(job->shards, d)) &&
            cbrt(cells) < job->team.size) {
            shape[d] = job->team.size;
            left /= job->team.size;
            free_axes--;
        }
    for (int d = 0; d < 3; d++)
        shape[d] = shape[d] ? shape[d] : (int64_t)ceil(pow(left, 1.0 / free_axes));
}

static void describe(struct job *job)
{
    static const char *const names[FIELDS] = {"p", "u", "v", "w"};
    for (size_t i = 0; i < FIELDS; i++) {
        kiln_field field = {
            .name = names[i], .dtype = KILN_FLOAT64, .order = KILN_ORDER_C, .ndim = 3};
        choose_shape(job, field.shape);
        if (i > 0 && job->map_count > 1)
            field.shape[i - 1]++;
        require(field_describe(&field, &job->infos[i]));
        job->infos[i].rank_map = i % job->map_count;
    }
}

/* What the allgather gives every rank. */
static void gather(struct job *job, const int *wanted_grid)
{
    for (size_t i = 0; i < job->map_count; i++) {
        int grid[3] = {wanted_grid[0], wanted_grid[1], wanted_grid[2]};
        require(rank_map_create(&job->maps[i], 3, (size_t)job->team.size));
        for (int rank = 0; rank < job->team.size; rank++) {
            struct box box = {0};
            require(kiln_split(3, job->infos[i].shape, job->team.size, rank, grid, box.start,
                               box.count));
            rank_map_put(job->maps[i], (size_t)rank, rank, &box);
        }
    }
}

static void index_maps(struct job *job)
{
    for (size_t i = 0; i < job->map_count; i++)
        require(rank_map_index(job->maps[i]));
}

static void free_maps(struct job *job)
{
    for (size_t i = 0; i < job->map_count; i++)
        rank_map_free(job->maps[i]);
}

static struct transfer_request request_for(struct job *job, const struct metadata *metadata)
{
    for (size_t i = 0; i < FIELDS; i++) {
        job->fields[i] = (struct transfer_field){.info = &metadata->fields[i],
                                                 .boxes = job->maps[i % job->map_count],
                                                 .pieces = metadata_pieces(metadata, i),
                                                 .file = i,
                                                 .first_block = metadata->first_blocks[i]};
    }
    return (struct transfer_request){.team = &job->team,
                                     .options = &job->options,
                                     .fields = job->fields,
                                     .field_count = FIELDS,
                                     .block_size = metadata->info.block_size,
                                     .directory = job->directory,
                                     .files = metadata->files,
                                     .file_count = metadata->file_count,
                                     .index = &metadata->index};
}

static int sampled_rank(const struct team *team, int sample)
{
    return (team->size - 1) / (SAMPLED_RANKS - 1) * sample;
}

static void plan(struct transfer *transfer, const struct transfer_request *request, int sample)
{
    *transfer = (struct transfer){.request = *request};
    request->team->rank = sampled_rank(request->team, sample);
    require(plan_build(&transfer->plan, &(struct plan_request){
                                            .fields = request->fields,
                                            .field_count = FIELDS,
                                            .rank = request->team->rank,
                                            .block_size = request->block_size,
                                            .span_bytes = choose_sizes(request).span,
                                            .stripe = request->options->stripe,
                                        }));
}

static int create(const struct job *job, const char *name)
{
    char path[PATH_MAX];
    int fd = -1;
    require(fs_path(path, "%s/%s", job->directory, name));
    require(fs_open(&fd, path, O_WRONLY | O_CREAT | O_TRUNC, 0));
    return fd;
}

/* Every file can hold any block, as none is ever opened. */
static void list_files(struct metadata *metadata)
{
    bool is_global = metadata->info.layout == KILN_LAYOUT_GLOBAL;
    metadata->file_count =
        is_global ? FIELDS : FIELDS + (size_t)metadata->info.ranks / RANKS_PER_SHARD;
    require(ALLOCATE(metadata->files, metadata->file_count));
    for (size_t i = 0; i < metadata->file_count; i++) {
        char name[DATA_FILE_NAME_SIZE];
        metadata_file_name(name, metadata, i);
        metadata->files[i].size = is_global ? metadata->fields[i].raw_bytes : GIB;
        require(DUPLICATE(metadata->files[i].name, name));
    }
}

/* The slowest of some ranks that have sections: each puts entries that came in any order in their
 * places, hashes, writes and syncs them, and then reads them from the device to check them. */
static double time_index(struct job *job, const struct transfer_request *request)
{
    double slowest = 0;
    int fd = create(job, INDEX_NAME);
    require(fs_write_at(fd, INDEX_NAME, "", 1, request->index->size - 1));
    for (int sample = 0; sample < SAMPLED_RANKS; sample++) {
        job->team.rank = sampled_rank(&job->team, sample);
        struct share share;
        while (share = share_of(&job->team, request->index), share.from == share.to)
            job->team.rank--;
        int64_t count = (share.to - share.from) / INDEX_ENTRY_BYTES;
        struct numbered_entry *entries;
        require(ALLOCATE(entries, count));
        for (int64_t i = 0; i < count; i++) {
            entries[i].number = share.from / INDEX_ENTRY_BYTES + i * PRIME_STEP % count;
            index_encode(&(struct block_entry){.offset = entries[i].number}, entries[i].bytes);
        }
        struct transfer transfer = {.request = *request, .unsynced = NONE_UNSYNCED};
        uint64_t written, found;
        double began = steady_seconds();
        require(share_write(&transfer, entries, &written));
        require(unsynced_sync(&transfer.unsynced));
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
        require(share_hash(&job->team, job->directory, request->index, 0, &found));
        slowest = MAX(slowest, steady_seconds() - began);
        require(found == written ? KILN_OK : FAIL(KILN_ERR_DAMAGED, "the index's hashes differ"));
        free(entries);
    }
    fs_close(fd);
    return slowest;
}

/* Leaves metadata.json. */
static void save(struct job *job, kiln_layout layout, struct costs *costs)
{
    struct metadata read_back,
        metadata = {
            .info = {.ranks = job->team.size,
                     .field_count = FIELDS,
                     .layout = layout,
                     .block_size = transfer_block_size(FIELDS * job->infos->raw_bytes)},
            .fields = job->infos,
            .maps = job->maps,
            .map_count = job->map_count,
        };
    require(text_new_uuid(metadata.info.uuid));
    require(text_new_uuid(metadata.info.run));
    list_files(&metadata);
    gather(job, layout == KILN_LAYOUT_GLOBAL ? job->grid : job->shards);

    double began = steady_seconds();
    index_maps(job);
    for (size_t i = 0; i < job->map_count; i++)
        require(rank_map_check_tiling(job->maps[i], job->infos[i].shape));
    int64_t blocks;
    require(metadata_place_fields(&metadata, &blocks));
    metadata.index = (struct file_spec){INDEX_NAME, blocks * INDEX_ENTRY_BYTES};
    struct transfer_request request = request_for(job, &metadata);
    request.writing = true;
    double shared = steady_seconds() - began;
    for (int sample = 0; sample < SAMPLED_RANKS; sample++) {
        struct transfer transfer;
        began = steady_seconds();
        plan(&transfer, &request, sample);
        costs->plan = MAX(costs->plan, shared + steady_seconds() - began);
        plan_free(&transfer.plan);
    }
    double index = time_index(job, &request);
    costs->index = MAX(costs->index, index);

    char *text;
    size_t size;
    began = steady_seconds();
    require(metadata_encode(&metadata, &text, &size));
    require(metadata_decode(&read_back, text, size));
    metadata_free(&read_back);
    costs->metadata = MAX(costs->metadata, steady_seconds() - began);
    costs->metadata_bytes = MAX(costs->metadata_bytes, (int64_t)size);

    int fd = create(job, METADATA_NAME);
    require(fs_write_at(fd, METADATA_NAME, text, size, 0));
    fs_close(fd);
    free(text);
    for (size_t i = 0; i < metadata.file_count; i++)
        free((char *)metadata.files[i].name);
    free(metadata.files);
    free(metadata.first_blocks);
    free_maps(job);
}

/* An index of the true size, with holes in place of the entries of other ranks. */
static void write_index(const struct job *job, const struct transfer *transfer)
{
    int fd = create(job, INDEX_NAME);
    require(fs_write_at(fd, INDEX_NAME, "", 1, transfer->request.index->size - 1));
    for (size_t i = 0; i < transfer->plan.blocks.count; i++) {
        const struct block *block = &transfer->plan.blocks.items[i];
        unsigned char bytes[INDEX_ENTRY_BYTES];
        index_encode(&block->entry, bytes);
        require(
            fs_write_at(fd, INDEX_NAME, bytes, sizeof bytes, block->number * INDEX_ENTRY_BYTES));
    }
    fs_close(fd);
}

/* All that a rank does and holds before it reads its first block. */
static void restore(struct job *job, struct costs *costs)
{
    char path[PATH_MAX], *text = NULL;
    size_t size = 0;
    struct metadata metadata;
    double began = steady_seconds();
    require(fs_path(path, "%s/" METADATA_NAME, job->directory));
    require(fs_read_file(path, METADATA_LIMIT, &text, &size));
    require(metadata_decode(&metadata, text, size));
    free(text);
    gather(job, job->grid);
    index_maps(job);
    struct transfer_request request = request_for(job, &metadata);
    double shared = steady_seconds() - began, index_size = (double)metadata.index.size;

    for (int sample = 0; sample < SAMPLED_RANKS; sample++) {
        struct transfer transfer;
        began = steady_seconds();
        plan(&transfer, &request, sample);
        double planning = steady_seconds() - began;
        write_index(job, &transfer);
        int64_t read_before = process_bytes_read();
        began = steady_seconds();
        require(table_load(&transfer));
        costs->restore = MAX(costs->restore, shared + planning + steady_seconds() - began);
        costs->index_read =
            MAX(costs->index_read, (double)(process_bytes_read() - read_before) / index_size);
        costs->index_held = MAX(costs->index_held, (double)transfer.plan.blocks.count *
                                                       INDEX_ENTRY_BYTES / index_size);
        plan_free(&transfer.plan);
    }
    free_maps(job);
    metadata_free(&metadata);
}

static struct sending measure_sending(struct job *job)
{
    struct sending sending;
    struct metadata metadata = {.info.block_size =
                                    transfer_block_size(FIELDS * job->infos->raw_bytes),
                                .fields = job->infos,
                                .first_blocks = (int64_t[FIELDS]){0}};
    gather(job, job->grid);
    struct transfer_request request = request_for(job, &metadata);
    require(sending_measure(&sending, job->infos, job->maps[0],
                            MAX(request.block_size, job->options.stripe),
                            choose_sizes(&request).span, SAMPLED_MESSAGES));
    free_maps(job);
    return sending;
}

static void parse_grid(char *word, int *grid)
{
    for (int d = 0; d < 3; d++, word += *word == 'x')
        grid[d] = (int)strtol(word, &word, 10);
}

int main(int argc, char **argv)
{
    struct job job = {
        .directory = argv[argc > 1], .map_count = argc > 5 ? FIELDS : 1, .team = TEAM_ALONE};
    job.team.size = argc > 4 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (job.team.size < SAMPLED_RANKS) {
        fprintf(stderr, "usage: scale DIRECTORY RANKS GRID SHARDS [staggered]\n");
        return 2;
    }
    parse_grid(argv[3], job.grid);
    parse_grid(argv[4], job.shards);
    require(options_parse(&job.options, "", NULL));
    describe(&job);

    struct costs costs = {0};
    int64_t resident = process_reset_peak();
    for (kiln_layout layout = KILN_LAYOUT_GLOBAL; layout <= KILN_LAYOUT_SHARDED; layout++) {
        save(&job, layout, &costs);
        malloc_trim(0); /* only rank 0 encodes, and a restore is another process */
        process_reset_peak();
        restore(&job, &costs);
        costs.memory = MAX(costs.memory, process_peak() - resident);
    }
    struct sending sending = measure_sending(&job);
    printf("{\"plan\": %.4f, \"metadata\": %.4f, \"index\": %.4f, \"restore\": %.4f, "
           "\"memory\": %.0f, "
           "\"metadata_bytes\": %.0f, \"index_held\": %g, \"index_read\": %g, \"mean\": %.2f, "
           "\"busiest\": %.2f, \"busiest_buffered\": %.2f, \"senders\": %zu}\n",
           costs.plan, costs.metadata, costs.index, costs.restore, (double)costs.memory,
           (double)costs.metadata_bytes, costs.index_held, costs.index_read, sending.mean,
           sending.busiest, sending.busiest_buffered, sending.ranks);
    return 0;
}
