/* Runs the real tiling check, planner and metadata code in one process, for a simulated job.
 *
 *     scale RANKS DIMENSIONS_SPLIT
 *
 * Each rank holds 1 GB of four float64 fields. Prints one JSON object. */
#include <math.h>
#include <stdio.h>

#include "brick/ownership.h"
#include "brick/plan.h"
#include "driver/system.h"
#include "format/metadata.h"

#define FIELDS 4
#define BYTES_PER_RANK 1e9
#define SAMPLED_RANKS 5
#define SAMPLED_ROUNDS 8

struct job {
    int ranks;
    kiln_field_info infos[FIELDS];
    struct rank_map *map;
    int64_t block_size;
};

static void require(kiln_status status)
{
    if (error_log(status) < 0)
        exit(2);
}

/* A cube, stretched along the first axis if it has fewer planes than there are slabs. */
static void describe(struct job *job, int split)
{
    static const char *const names[FIELDS] = {"p", "u", "v", "w"};
    double cells = BYTES_PER_RANK * job->ranks / FIELDS / sizeof(double);
    int64_t depth = MAX((int64_t)cbrt(cells), split == 1 ? job->ranks : 1);
    int64_t side = (int64_t)ceil(sqrt(cells / (double)depth));
    for (int i = 0; i < FIELDS; i++) {
        kiln_field field = {.name = names[i],
                            .dtype = KILN_FLOAT64,
                            .order = KILN_ORDER_C,
                            .ndim = 3,
                            .shape = {depth, side, side}};
        require(field_describe(&field, &job->infos[i]));
    }
    job->block_size = transfer_block_size(FIELDS * job->infos->raw_bytes);
}

static void decompose(struct job *job, int split, struct rank_map **map)
{
    int grid[3];
    for (int d = 0; d < 3; d++)
        grid[d] = d >= split;
    require(rank_map_create(map, 3, (size_t)job->ranks));
    for (int rank = 0; rank < job->ranks; rank++) {
        struct box *box = &(*map)->boxes[rank];
        require(kiln_split(3, job->infos->shape, job->ranks, rank, grid, box->start, box->count));
        (*map)->ranks[rank] = rank;
    }
}

/* The slowest of some ranks. `*blocks` is the most index entries that one of them holds. */
static double time_plans(const struct job *job, const struct rank_map *pieces, size_t *blocks)
{
    struct transfer_field fields[FIELDS];
    for (int i = 0; i < FIELDS; i++)
        fields[i] =
            (struct transfer_field){.info = &job->infos[i], .boxes = job->map, .pieces = pieces};
    double slowest = 0;
    for (int sample = 0; sample < SAMPLED_RANKS; sample++) {
        struct plan plan;
        double began = steady_seconds();
        require(plan_build(&plan, &(struct plan_request){
                                      .fields = fields,
                                      .field_count = FIELDS,
                                      .rank = (job->ranks - 1) / (SAMPLED_RANKS - 1) * sample,
                                      .block_size = job->block_size,
                                      .span_bytes = job->block_size,
                                      .stripe = MIB,
                                  }));
        slowest = MAX(slowest, steady_seconds() - began);
        *blocks = MAX(*blocks, plan.blocks.count);
        plan_free(&plan);
    }
    return slowest;
}

/* Adds to `sent` what each rank gives to the owners in one round. */
static void tally_round(const struct job *job, const struct stream *stream,
                        const struct ownership *ownership, int sample, int64_t *sent)
{
    int64_t span = ownership->span_bytes;
    int64_t round = job->infos->raw_bytes / job->ranks / span * sample / SAMPLED_ROUNDS;
    index_vector found = {0};
    for (size_t owner = 0; owner < ownership->owners.count; owner++) {
        int64_t start = ownership_run_start(ownership, owner);
        int64_t slices = divide_up(ownership_run_start(ownership, owner + 1) - start, span);
        if (round >= slices)
            continue;
        int64_t number = (round + slices - ownership_slice_at(ownership, start).round) % slices;
        struct slice slice = ownership_slice_at(ownership, start + number * span);
        struct cut cut;
        stream_cut(stream, slice.offset, slice.bytes, &cut);
        found.count = 0;
        for (int i = 0; i < cut.count; i++)
            require(rank_map_search(job->map, &cut.fragments[i].box, &found));
        indices_settle(&found);
        for (size_t i = 0; i < found.count; i++)
            sent[found.items[i]] += cut_bytes_in(&cut, 3, &job->map->boxes[found.items[i]]);
    }
    free(found.items);
}

/* The most that any rank gives in a round, over the mean. */
static double worst_imbalance(const struct job *job)
{
    struct box whole = box_whole(3, job->infos->shape);
    struct stream stream = stream_of(job->infos, &whole);
    struct ownership ownership = {0};
    index_vector all = {0};
    require(rank_map_search(job->map, &whole, &all));
    require(ownership_survey(&ownership, &stream, job->map, &all, NULL, 0));
    ownership_scale(&ownership, &stream, MAX(job->block_size, MIB), job->block_size, 0);

    double worst = 0;
    for (int sample = 0; sample < SAMPLED_ROUNDS; sample++) {
        int64_t *sent, most = 0, total = 0;
        require(ALLOCATE(sent, job->ranks));
        tally_round(job, &stream, &ownership, sample, sent);
        for (int rank = 0; rank < job->ranks; rank++) {
            most = MAX(most, sent[rank]);
            total += sent[rank];
        }
        worst = MAX(worst, (double)most * job->ranks / (double)total);
        free(sent);
    }
    free(all.items);
    free(ownership.owners.items);
    return worst;
}

static double time_metadata(struct job *job, size_t *size)
{
    char names[FIELDS][DATA_FILE_NAME_SIZE], *text;
    struct file_spec files[FIELDS];
    struct metadata read_back, metadata = {
                                   .info = {.ranks = job->ranks, .field_count = FIELDS},
                                   .block_size = job->block_size,
                                   .fields = job->infos,
                                   .maps = &job->map,
                                   .map_count = 1,
                                   .files = files,
                                   .file_count = FIELDS,
                               };
    text_new_uuid(metadata.info.uuid);
    text_new_uuid(metadata.info.run);
    for (size_t i = 0; i < FIELDS; i++) {
        metadata_file_name(names[i], &metadata, i);
        files[i] = (struct file_spec){names[i], job->infos[i].raw_bytes};
        metadata.index.size +=
            INDEX_ENTRY_BYTES * index_block_count(&job->infos[i], NULL, job->block_size);
    }
    double began = steady_seconds();
    require(metadata_encode(&metadata, &text, size));
    require(metadata_decode(&read_back, text, *size));
    metadata_free(&read_back);
    free(text);
    return steady_seconds() - began;
}

int main(int argc, char **argv)
{
    struct job job = {.ranks = argc == 3 ? (int)strtol(argv[1], NULL, 10) : 0};
    int split = argc == 3 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (job.ranks < SAMPLED_RANKS || split < 1 || split > 3) {
        fprintf(stderr, "usage: scale RANKS DIMENSIONS_SPLIT\n");
        return 2;
    }
    int64_t resident = process_reset_peak();
    describe(&job, split);
    decompose(&job, split, &job.map);

    size_t blocks = 0, metadata_bytes;
    double began = steady_seconds();
    require(rank_map_index(job.map));
    require(rank_map_check_tiling(job.map, job.infos->shape));
    double tiling = steady_seconds() - began;
    double global = time_plans(&job, NULL, &blocks);

    /* A restore onto this decomposition, from shards that cubes wrote. */
    struct rank_map *cubes;
    decompose(&job, 3, &cubes);
    require(rank_map_index(cubes));
    double sharded = time_plans(&job, cubes, &blocks);
    double memory = (double)(process_peak() - resident) / MIB;
    rank_map_free(cubes);

    double imbalance = worst_imbalance(&job);
    double metadata = time_metadata(&job, &metadata_bytes);
    printf(
        "{\"bytes\": %.0f, \"plan\": %.4f, \"plan_shards\": %.4f, \"mebibytes\": %.1f, "
        "\"metadata\": %.4f, \"metadata_bytes\": %zu, \"index_share\": %g, \"imbalance\": %.2f}\n",
        FIELDS * (double)job.infos->raw_bytes, tiling + global, tiling + sharded, memory, metadata,
        metadata_bytes,
        (double)blocks / FIELDS / (double)index_block_count(job.infos, NULL, job.block_size),
        imbalance);
    rank_map_free(job.map);
    return 0;
}
