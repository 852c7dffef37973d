/* What storage, copying and people do to whole files. */
#include "trial.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SECTOR = 512, PAGE = 4096 };

static const form *present;

/* One file of the victim, as it was saved. */
typedef struct original {
    const char *file;
    char *path, *bytes;
    size_t size;
} original;

static original take(const char *file)
{
    size_t size;
    char *bytes = read_file(text(VICTIM "/%s", file), &size);
    MPI_Barrier(comm);
    return (original){file, strdup(text(VICTIM "/%s", file)), bytes, size};
}

static void put_back(original *saved)
{
    put_file(saved->path, saved->bytes, saved->size);
    free(saved->path);
    free(saved->bytes);
}

static void try_content(const original *saved, const char *harm, const char *bytes, size_t size,
                        outcome allowed)
{
    if (size == saved->size && memcmp(bytes, saved->bytes, size) == 0)
        return;
    trying("%s, %s %s, now of %zu bytes", present->name, saved->file, harm, size);
    put_file(saved->path, bytes, size);
    judge(saved->file, allowed);
}

static void resize(const char *file)
{
    original saved = take(file);
    size_t size = saved.size;
    bool is_text = strcmp(file, "metadata.json") == 0;
    char *longer = allocate(2 * size + PAGE);
    memcpy(longer, saved.bytes, size);
    const size_t lengths[] = {0,         1,        32,         size / 2, size / PAGE * PAGE,
                              size - 32, size + 1, size + PAGE};
    for (size_t i = 0; i < LENGTH(lengths); i++)
        if (lengths[i] <= size + PAGE)
            try_content(&saved, "resized", longer, lengths[i], DETECTED);
    if (size > 0)
        try_content(&saved, "less its last byte", longer, size - 1, is_text ? HARMLESS : DETECTED);
    memcpy(longer + size, saved.bytes, size);
    try_content(&saved, "written twice", longer, 2 * size, DETECTED);
    longer[size] = '\n';
    try_content(&saved, "with a new line", longer, size + 1, is_text ? HARMLESS : DETECTED);
    free(longer);
    put_back(&saved);
}

static void overwrite(const char *file)
{
    original saved = take(file);
    size_t size = saved.size, sector = size < SECTOR ? size : SECTOR;
    char *bytes = allocate(size);
    try_content(&saved, "all zeros", bytes, size, DETECTED);
    memset(bytes, 0xff, size);
    try_content(&saved, "all ones", bytes, size, DETECTED);
    for (int last = 0; last < 2; last++) {
        memcpy(bytes, saved.bytes, size);
        memset(bytes + last * (size - sector), 0, sector);
        try_content(&saved, "with a sector lost", bytes, size, DETECTED);
    }
    for (size_t i = 0; i < size; i++)
        bytes[i] = saved.bytes[(i + size / 2) % size];
    try_content(&saved, "with its halves swapped", bytes, size, DETECTED);
    free(bytes);
    put_back(&saved);
}

typedef enum impostor { NOTHING, DIRECTORY, FIFO, SOCKET, DEAD_LINK, LOOP, IMPOSTORS } impostor;

static int make_impostor(impostor kind, const char *path)
{
    if (kind == DEAD_LINK)
        return symlink("nowhere", path);
    if (kind == LOOP)
        return symlink(strrchr(path, '/') + 1, path);
    if (kind == DIRECTORY)
        return mkdir(path, 0777);
    return kind == NOTHING ? 0 : mknod(path, (kind == FIFO ? S_IFIFO : S_IFSOCK) | 0666, 0);
}

static void replace(const char *name)
{
    char *path = strdup(text(VICTIM "/%s", name));
    move_path(path, "aside");
    for (impostor kind = 0; kind < IMPOSTORS; kind++) {
        trying("%s, %s replaced by impostor %d", present->name, name, kind);
        ON_ROOT () {
            CHECK(make_impostor(kind, path) == 0);
        }
        judge(name, DETECTED);
        if (kind != NOTHING)
            remove_tree(path);
    }
    trying("%s, %s moved away and linked", present->name, name);
    ON_ROOT () {
        CHECK(symlink(strchr(name, '/') ? "../../../aside" : "../../aside", path) == 0);
    }
    judge(name, HARMLESS);
    remove_tree(path);
    move_path("aside", path);
    free(path);
}

static void exchange(const char *one, const char *other)
{
    move_path(one, "aside");
    move_path(other, one);
    move_path("aside", other);
}

static const char *donor;

static void transplant(const char *file)
{
    if (!exists(text("%s/%s", donor, file)))
        return;
    size_t size;
    char *bytes = read_file(text("%s/%s", donor, file), &size);
    original saved = take(file);
    /* Another checkpoint's metadata is sound in itself, so the index gets the blame. */
    if (strcmp(file, "metadata.json") == 0)
        saved.file = "";
    try_content(&saved, text("from %s", donor), bytes, size, DETECTED);
    put_back(&saved);
    free(bytes);
}

static void resize_each(const form *stored_as)
{
    present = stored_as;
    for_each_file(resize);
}

static void overwrite_each(const form *stored_as)
{
    present = stored_as;
    for_each_file(overwrite);
}

static void replace_each(const form *stored_as)
{
    present = stored_as;
    for_each_file(replace);
    replace(stored_as == forms ? "fields" : "shards");
}

static void transplant_each(const form *stored_as)
{
    present = stored_as;
    donor = OLDER;
    for_each_file(transplant);
    /* The same step of other runs, stored in the other forms. */
    for (const form *other = forms; other < forms + FORM_COUNT; other++) {
        if (other == stored_as)
            continue;
        specimen_save("other", other, "", 2, 2);
        donor = "other/000001-step-2";
        for_each_file(transplant);
        remove_tree("other");
    }
}

static void swap_within(const form *stored_as)
{
    bool is_global = stored_as == forms;
    const char *one = is_global ? VICTIM "/fields/noise.bin" : VICTIM "/shards/000000.bin";
    const char *other = is_global ? VICTIM "/fields/phase.bin" : VICTIM "/shards/000001.bin";
    if (!exists(other))
        other = VICTIM "/blocks.idx";
    MPI_Barrier(comm);
    exchange(one, other);
    judge("", DETECTED);
    exchange(one, other);
}

static void truncated_and_extended(void)
{
    for_each_form(resize_each);
}

static void overwritten(void)
{
    for_each_form(overwrite_each);
}

static void deleted_or_no_longer_a_file(void)
{
    for_each_form(replace_each);
}

static void taken_from_another_checkpoint(void)
{
    for_each_form(transplant_each);
}

static void swapped_with_a_neighbour(void)
{
    for_each_form(swap_within);
}

TEST_MAIN(CASE(truncated_and_extended), CASE(overwritten), CASE(deleted_or_no_longer_a_file),
          CASE(taken_from_another_checkpoint), CASE(swapped_with_a_neighbour))
