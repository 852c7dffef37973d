/* The index and the decoders behind it. The input chooses a field, each block's stored bytes and
 * changes to its entry. They become a checkpoint in the present directory, with every checksum
 * right, which is then read through kiln.h. */
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/dtype.h"
#include "base/hash.h"
#include "brick/codec.h"
#include "brick/quantize.h"
#include "format/metadata.h"
#include "fuzz.h"

#define SOME_UUID "00000000-0000-4000-8000-000000000000"

enum { BLOCK = MIN_BLOCK_SIZE, MOST_BLOCKS = 64, MOST_PIECES = 3, ROOM = 4 * BLOCK };

static const uint8_t *input, *input_end;

/* The checkpoint that is being made. */
static struct {
    kiln_field_info field;
    bool is_sharded, is_sound, breaks_a_rule;
    char cells[MOST_BLOCKS * BLOCK], file[MOST_BLOCKS * ROOM];
    unsigned char index[MOST_BLOCKS * INDEX_ENTRY_BYTES];
    size_t cell_bytes, file_bytes, index_bytes;
} made;

static struct coder coder = {.block_size = BLOCK};

static unsigned take(unsigned choices)
{
    return input < input_end ? *input++ % choices : 0;
}

/* A short run of the input, repeated, so that it compresses. */
static void take_bytes(char *out, size_t bytes)
{
    size_t period = 1 + take(256), done = 0;
    for (; done < period && done < bytes; done++)
        out[done] = (char)take(256);
    for (; done < bytes; done *= 2)
        memcpy(out + done, out, MIN(done, bytes - done));
}

/* Rows of `columns` cells, in slabs. */
static void choose_field(struct rank_map *map)
{
    kiln_field_info *field = &made.field;
    *field = (kiln_field_info){.name = "u", .ndim = 2, .order = KILN_ORDER_C};
    field->dtype = (kiln_dtype)(1 + take(KILN_RECORD));
    field->element_size =
        field->dtype == KILN_RECORD ? 1 + take(100) : kiln_dtype_size(field->dtype);
    field->big_endian = take(2);
    if (made.is_sharded && (field->dtype == KILN_FLOAT32 || field->dtype == KILN_FLOAT64))
        field->lossy = (kiln_lossy)take(3);
    field->error_bound = field->lossy == KILN_LOSSY_BOUND ? 0x1p-20 * (1 << take(31)) : 0;
    field->shape[1] = 1 + take(3);
    for (size_t i = 0; i < map->count; i++) {
        struct box box = {{field->shape[0]}, {1 + take(256), field->shape[1]}};
        rank_map_put(map, i, 0, &box);
        field->shape[0] += box.count[0];
    }
    REQUIRE(field_info_check(field) == KILN_OK);
}

static void store_forged(size_t bytes, char *stored, struct block_entry *entry)
{
    static char content[ROOM];
    entry->codec = 1 + take(made.field.lossy ? 3 : 2);
    if (entry->codec == CODEC_QUANTIZED)
        bytes =
            QUANTIZED_HEADER + bytes / made.field.element_size * quantized_code_width(&made.field);
    bytes += take(2) ? take(256) : 0;
    bytes -= take(2) ? take(256) % bytes : 0;
    take_bytes(content, bytes);
    entry->length = (uint32_t)ZSTD_compress(stored, ROOM, content, bytes, 1);
    for (unsigned changes = take(4); changes > 0; changes--)
        stored[take(256) % entry->length] = (char)take(256);
}

static void add_block(size_t bytes)
{
    static _Alignas(double) char block[BLOCK], decoded[BLOCK];
    made.file_bytes += made.is_sharded && take(2) ? 17 * take(256) : 0;
    char *stored = made.file + made.file_bytes;
    struct block_entry entry = {.offset = (int64_t)made.file_bytes, .length = (uint32_t)bytes};
    enum { RAW, ENCODED, FORGED } how = made.is_sharded ? take(3) : RAW;
    if (how == FORGED)
        store_forged(bytes, stored, &entry);
    else
        take_bytes(how == RAW ? stored : block, bytes);
    if (how == ENCODED)
        REQUIRE(coder_encode(&coder, &made.field, block, bytes, stored, &entry) == KILN_OK);

    memset(decoded, 0, bytes);
    bool decodes = coder_decode(&coder, &made.field, &entry, stored, decoded, bytes) == KILN_OK;
    REQUIRE(how != ENCODED || (decodes && memcmp(decoded, block, bytes) == 0));
    made.is_sound &= decodes && (entry.codec == CODEC_RAW || entry.length < bytes);
    entry.hash = XXH3_64bits(decoded, bytes);
    memcpy(made.cells + made.cell_bytes, decoded, bytes);
    made.cell_bytes += bytes;
    made.file_bytes += entry.length;

    unsigned char *encoded = made.index + made.index_bytes;
    index_encode(&entry, encoded);
    made.index_bytes += INDEX_ENTRY_BYTES;
    /* Any byte but those of the hash, so the cells stay the only right ones. */
    for (unsigned changes = take(2) ? take(9) : 0; changes > 0; changes--) {
        unsigned at = take(INDEX_ENTRY_BYTES - 8);
        encoded[at < 8 ? at : at + 8] = (unsigned char)take(256);
        made.is_sound = false;
    }
    entry = index_decode(encoded);
    made.breaks_a_rule |= entry.file != 0 || entry.codec >= CODEC_COUNT || entry.length > bytes ||
                          (entry.codec == CODEC_RAW) != (entry.length == bytes);
}

static void put(const char *path, const void *data, size_t size)
{
    unlink(path); /* ext4 writes a truncated file through at once */
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

static void make_checkpoint(void)
{
    made.cell_bytes = made.file_bytes = made.index_bytes = 0;
    made.is_sound = true;
    made.breaks_a_rule = false;
    made.is_sharded = take(4) > 0;
    coder.tried_field = NULL;
    struct rank_map *map;
    REQUIRE(rank_map_create(&map, 2, made.is_sharded ? 1 + take(MOST_PIECES) : 1) == KILN_OK);
    choose_field(map);
    for (size_t i = 0; i < map->count; i++)
        for (int64_t left = rank_map_cells(map, i) * (int64_t)made.field.element_size; left > 0;
             left -= BLOCK)
            add_block((size_t)MIN(left, BLOCK));

    const char *name = made.is_sharded ? "shards/000000.bin" : "fields/u.bin";
    struct metadata metadata = {
        .info = {.ranks = 1,
                 .field_count = 1,
                 .layout = made.is_sharded,
                 .uuid = SOME_UUID,
                 .run = SOME_UUID,
                 .block_size = BLOCK},
        .index.size = (int64_t)made.index_bytes,
        .index_hash = index_hash(made.index, made.index_bytes, 0),
        .fields = &made.field,
        .maps = &map,
        .map_count = 1,
        .files = &(struct file_spec){name, (int64_t)made.file_bytes},
        .file_count = 1,
    };
    char *text;
    size_t size;
    REQUIRE(metadata_encode(&metadata, &text, &size) == KILN_OK);
    mkdir(metadata_data_directory(metadata.info.layout), 0777);
    put(METADATA_NAME, text, size);
    put(INDEX_NAME, made.index, made.index_bytes);
    put(name, made.file, made.file_bytes);
    free(text);
    rank_map_free(map);
}

static kiln_status read_some_rows(void)
{
    const kiln_field_info *stored = &made.field;
    kiln_field field = {"u", .dtype = stored->dtype, .order = KILN_ORDER_C};
    field.record_size = stored->dtype == KILN_RECORD ? stored->element_size : 0;
    field.start[0] = take(256) % stored->shape[0];
    field.count[0] = stored->shape[0] - field.start[0];
    field.count[0] -= take(256) % field.count[0];
    field.count[1] = stored->shape[1];
    size_t row = stored->element_size * (size_t)stored->shape[1];
    size_t bytes = row * (size_t)field.count[0];
    field.data = malloc(bytes);

    kiln_checkpoint *checkpoint;
    REQUIRE(kiln_checkpoint_open(&checkpoint, MPI_COMM_NULL, ".", KILN_LATEST, NULL) == KILN_OK);
    kiln_status status = kiln_checkpoint_read(checkpoint, &field, 1);
    if (status == KILN_OK && stored->big_endian != HOST_IS_BIG_ENDIAN)
        dtype_swap(stored->dtype, field.data, bytes);
    REQUIRE(status < 0 || !memcmp(field.data, made.cells + row * (size_t)field.start[0], bytes));
    kiln_checkpoint_close(checkpoint);
    free(field.data);
    return status;
}

static void check_logged(void *context, kiln_severity severity, const char *message)
{
    (void)context, (void)severity, (void)message;
    require_message();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input = data;
    input_end = data + size;
    kiln_set_log(check_logged, NULL);
    make_checkpoint();
    kiln_status read = read_some_rows(), verified = kiln_verify(".", KILN_LATEST, NULL);
    REQUIRE(verified == KILN_OK || (verified == KILN_ERR_DAMAGED && !made.is_sound));
    REQUIRE(verified != KILN_OK || !made.breaks_a_rule);
    REQUIRE(read == KILN_OK || read == verified);
    return 0;
}
