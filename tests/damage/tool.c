/* Usage: tool save STORE FORM [OPTIONS]   saves step 7 of the specimen
 *        tool restore STORE FORM          restores it and checks it
 *        tool dump PATH DIRECTORY         writes each field, in C order, and value of any
 * checkpoint tool verify PATH The last two exit with the negated status if Kiln refuses the
 * checkpoint. */
#include "specimen.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STEP = 7 };

static void restore(const char *path, const form *stored_as)
{
    static specimen state;
    kiln_store *store;
    kiln_info info;
    OK(kiln_open(&store, comm, path, "mode=read"));
    specimen_bind_to_restore(store, &state);
    OK(specimen_restore(store, &state, KILN_LATEST, &info));
    CHECK(info.step == STEP && info.time == STEP / 4.0);
    check_specimen(&state, stored_as, STEP);
    OK(kiln_close(store));
}

static void write_out(const char *directory, const char *name, const void *data, size_t bytes)
{
    FILE *file = fopen(text("%s/%s", directory, name), "wb");
    CHECK(file && fwrite(data, 1, bytes, file) == bytes && fclose(file) == 0);
}

static kiln_status dump(const char *path, const char *directory)
{
    kiln_checkpoint *checkpoint;
    kiln_status status = kiln_checkpoint_open(&checkpoint, MPI_COMM_NULL, path, KILN_LATEST, NULL);
    const kiln_field_info *stored;
    for (size_t i = 0; status >= 0 && (stored = kiln_checkpoint_field(checkpoint, i)); i++) {
        kiln_field field = {stored->name, allocate((size_t)stored->raw_bytes), stored->dtype,
                            .order = KILN_ORDER_C};
        field.record_size = stored->dtype == KILN_RECORD ? stored->element_size : 0;
        memcpy(field.count, stored->shape, sizeof field.count);
        status = kiln_checkpoint_read(checkpoint, &field, 1);
        write_out(directory, field.name, field.data, (size_t)stored->raw_bytes);
        free(field.data);
    }
    const kiln_value_info *value;
    for (size_t i = 0; status >= 0 && (value = kiln_checkpoint_value(checkpoint, i)); i++)
        write_out(directory, value->name, value->data,
                  value->count * kiln_dtype_size(value->dtype));
    kiln_checkpoint_close(checkpoint);
    return status < 0 ? status : kiln_verify(path, KILN_LATEST, NULL);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "verify") == 0)
        return -kiln_verify(argv[2], KILN_LATEST, NULL);
    if (argc < 4)
        return 100;
    if (strcmp(argv[1], "dump") == 0)
        return -dump(argv[2], argv[3]);
    MPI_Init(&argc, &argv);
    comm = MPI_COMM_WORLD;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    if (strcmp(argv[1], "save") == 0)
        specimen_save(argv[2], form_named(argv[3]), argc > 4 ? argv[4] : "", STEP, STEP);
    else
        restore(argv[2], form_named(argv[3]));
    MPI_Finalize();
    return 0;
}
