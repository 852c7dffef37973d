/* Kiln: checkpoint and restart for MPI simulations. This header is the reference.
 *
 * A call marked "Collective" is made by every rank of the communicator, in the same order,
 * and returns the same status and message on each. All other calls are local. Wherever a
 * communicator is taken, MPI_COMM_NULL means one process and no MPI call at all.
 *
 * One thread at a time uses a handle. Sizes and indices are 64-bit and count from zero.
 * Structs end in a reserved tail that must be zero: start from {0} or designated
 * initializers.
 *
 * A store is a directory of checkpoints. A checkpoint holds fields (global arrays, of which each
 * rank has boxes), lists and values. A run is a line of checkpoints, each continuing the one
 * before. Most programs need only kiln_open, kiln_bind, kiln_restore, kiln_step, kiln_save and
 * kiln_close.
 */
#ifndef KILN_H
#define KILN_H

#if defined(__cplusplus) && !defined(OMPI_SKIP_MPICXX)
#define OMPI_SKIP_MPICXX 1 /* the C++ bindings left the standard with MPI 3 */
#endif

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_API __attribute__((visibility("default")))
#define KILN_CHECKED KILN_API __attribute__((warn_unused_result))

#define KILN_MAX_DIMS 8
#define KILN_MAX_NAME 128          /* bytes in the name of a field, list or value */
#define KILN_MAX_RECORD_TYPE 10000 /* bytes in a record's NumPy description */
#define KILN_MAX_VALUE 65536       /* bytes in a value */
#define KILN_LATEST (-1)           /* in place of a step: the newest usable checkpoint */

/* ---- Statuses and messages ---------------------------------------------------------- */

typedef enum kiln_status {
    KILN_OK = 0,
    KILN_EMPTY = 1,           /* nothing to restore: this is the first run */
    KILN_STOP = 2,            /* durably saved; the program should now exit */
    KILN_ERR_INVALID = -1,    /* a bad argument, option or binding, or ranks that disagree */
    KILN_ERR_MISMATCH = -2,   /* a binding differs from what is stored */
    KILN_ERR_NOT_FOUND = -3,  /* no such store, checkpoint, file, field or writer */
    KILN_ERR_FOREIGN = -4,    /* the directory or file is not of the expected format */
    KILN_ERR_VERSION = -5,    /* written in a format that needs a newer Kiln */
    KILN_ERR_DAMAGED = -6,    /* a stored file is missing, cut short or altered */
    KILN_ERR_IO = -7,         /* the storage failed */
    KILN_ERR_NO_SPACE = -8,   /* the disk or the quota is full */
    KILN_ERR_PERMISSION = -9, /* no permission, or a read-only file system */
    KILN_ERR_BUSY = -10,      /* another job writes to the store, or a wait ran out */
    KILN_ERR_STATE = -11,     /* the call is not allowed now, such as a save before restore */
    KILN_ERR_NO_MEMORY = -12,
    KILN_ERR_MPI = -13
} kiln_status;

typedef enum kiln_severity { KILN_WARNING = 1, KILN_ERROR = 2 } kiln_severity;
typedef void (*kiln_log_fn)(void *context, kiln_severity severity, const char *message);

/* The library's release, such as "0.1.0". */
KILN_API const char *kiln_version(void);

/* MPI_COMM_NULL, for languages that cannot read mpi.h. */
KILN_API MPI_Comm kiln_comm_null(void);

/* Why this thread's last failed call failed. It holds no control characters, and is valid
 * until the thread's next Kiln call. */
KILN_API const char *kiln_last_error(void);

/* Errors and warnings go to stderr; those of a collective call once, from rank 0. This sends
 * them to `log` instead, on the thread that called Kiln. NULL goes back to stderr. */
KILN_API void kiln_set_log(kiln_log_fn log, void *context);

/* ---- Describing state --------------------------------------------------------------- */

typedef enum kiln_dtype {
    KILN_INT8 = 1,
    KILN_INT16,
    KILN_INT32,
    KILN_INT64,
    KILN_UINT8,
    KILN_UINT16,
    KILN_UINT32,
    KILN_UINT64,
    KILN_FLOAT16,
    KILN_FLOAT32,
    KILN_FLOAT64,
    KILN_COMPLEX64,
    KILN_COMPLEX128,
    KILN_BOOL,       /* one byte */
    KILN_RECORD,     /* fields and lists only: `record_size` opaque bytes */
    KILN_TEXT,       /* values only: NUL-terminated UTF-8 in a buffer of `count` bytes */
    KILN_PADDED_TEXT /* values only: the same text, padded with blanks as in Fortran */
} kiln_dtype;

/* "float64" and so on; NULL for a number that is no dtype. */
KILN_API const char *kiln_dtype_name(kiln_dtype dtype);
/* The dtype of that name in any letter case, or 0. */
KILN_API kiln_dtype kiln_dtype_from_name(const char *name);
/* Bytes in one element; 0 for KILN_RECORD and for a number that is no dtype. */
KILN_API size_t kiln_dtype_size(kiln_dtype dtype);

typedef enum kiln_order {
    KILN_ORDER_C = 1, /* the last index varies fastest */
    KILN_ORDER_F = 2  /* the first index varies fastest */
} kiln_order;

/* For float32 and float64 history output. Zeros, NaN and infinities return exactly. */
typedef enum kiln_lossy {
    KILN_LOSSY_NONE = 0,
    KILN_LOSSY_16BIT = 1, /* 16-bit steps between each block's minimum and maximum */
    KILN_LOSSY_BOUND = 2  /* no cell is off by more than `error_bound` */
} kiln_lossy;

/* A box of a field, and where its cells are in memory. */
typedef struct kiln_box {
    void *data;                     /* the first element of the allocation */
    int64_t start[KILN_MAX_DIMS];   /* the box in the global array */
    int64_t count[KILN_MAX_DIMS];   /* a zero makes the box empty */
    int64_t alloc[KILN_MAX_DIMS];   /* the allocation with ghost cells; all zero: `count` */
    int64_t inset[KILN_MAX_DIMS];   /* where the box starts in the allocation */
    int64_t strides[KILN_MAX_DIMS]; /* bytes, of either sign; all zero: dense in `order` */
    /* How many of the box's last planes also belong to the next box, as on a staggered grid.
     * That box writes them and both restore them. Ignored at the field's upper edge. */
    int64_t shared[KILN_MAX_DIMS];
    uint64_t reserved[4];
} kiln_box;

/* Supplies cells that are not in memory. It fills `cells` with the given part of the field,
 * dense in the field's order, and returns KILN_OK or an error. It runs on the calling thread.
 * With one process the parts come in the field's order. Each cell is asked for once, except that
 * a record whose size is no power of two, or above 4096 bytes, may be asked for again. */
typedef kiln_status (*kiln_source_fn)(void *context, const int64_t *start, const int64_t *count,
                                      void *cells);

/* A global array and this rank's part of it. Everything but the boxes must match on all ranks.
 * On save the boxes must tile the array; on restore they may overlap or cover only a part,
 * though some rank must hold a cell. Cell (i, j, k) restores as cell (i, j, k), whichever order it
 * was saved in. */
typedef struct kiln_field {
    const char *name; /* UTF-8 with no '/', no control character and no leading '.' */
    void *data;
    kiln_dtype dtype;
    kiln_order order; /* of the stored array, and of memory without strides; needed if ndim > 1 */
    int ndim;
    int64_t shape[KILN_MAX_DIMS];

    /* With `data`, this rank's one box: see kiln_box. */
    int64_t start[KILN_MAX_DIMS];
    int64_t count[KILN_MAX_DIMS];
    int64_t alloc[KILN_MAX_DIMS];
    int64_t inset[KILN_MAX_DIMS];
    int64_t strides[KILN_MAX_DIMS];
    int64_t shared[KILN_MAX_DIMS];

    const kiln_box *boxes; /* any number of boxes, in place of the one above */
    size_t box_count;

    size_t record_size;      /* KILN_RECORD: bytes in one record */
    const char *record_type; /* KILN_RECORD, optional: the `descr` of a .npy header, as the
                                Python literal, such as "'<U8'" or "[('id', '<i8')]" */

    double origin[KILN_MAX_DIMS];  /* optional: the coordinates of cell 0 */
    double spacing[KILN_MAX_DIMS]; /* optional: zero means 1 */

    kiln_lossy lossy;   /* anything but KILN_LOSSY_NONE makes the checkpoint sharded */
    double error_bound; /* absolute, for KILN_LOSSY_BOUND */
    bool allow_lossy;   /* restore it even if it was stored lossy */
    bool optional;      /* a checkpoint may lack it: see kiln_restored */

    kiln_source_fn source; /* for writing only, in place of `data` */
    void *source_context;
    /* For interfaces to other languages: what is wrong with their own arguments. The field is then
     * invalid with this message, which reaches all ranks like any other error. */
    const char *problem;
    uint64_t reserved[7];
} kiln_field;

typedef enum kiln_share {
    KILN_SHARE_AS_WRITTEN = 0, /* each rank gets its own records; needs the same rank count */
    KILN_SHARE_EVENLY = 1,     /* lengths differ by at most one, as with kiln_split */
    KILN_SHARE_RANGE = 2       /* `range_count` records from `range_start` */
} kiln_share;

/* Records whose number differs by rank and by save, joined in rank order. An array of structs
 * is one list of KILN_RECORD, or a list per member with `stride`. A struct of arrays is a list
 * per array, all with the same `count`. A list is stored as a C-ordered field of shape
 * {records}, or {records, components} when there are several components. */
typedef struct kiln_list {
    const char *name;
    void *data;
    kiln_dtype dtype;
    int64_t *count;   /* this rank's records: read at save, set by a successful restore */
    int64_t capacity; /* the records that `data` has room for */
    kiln_share share; /* how a restore deals the records out */
    int64_t range_start;
    int64_t range_count;
    int64_t components;       /* elements in a record; zero means 1 */
    int64_t stride;           /* bytes from record to record; zero: dense */
    int64_t component_stride; /* bytes from element to element; zero: dense */
    size_t record_size;       /* as in kiln_field */
    const char *record_type;  /* likewise */
    bool optional;            /* likewise */
    uint64_t reserved[8];
} kiln_list;

typedef enum kiln_layout { KILN_LAYOUT_GLOBAL = 0, KILN_LAYOUT_SHARDED = 1 } kiln_layout;

/* One checkpoint in brief. */
typedef struct kiln_info {
    int64_t step;
    double time;
    int64_t sequence;   /* its place in the order of publication */
    int64_t created;    /* seconds since 1970 */
    int64_t ranks;      /* that wrote it */
    int64_t bytes;      /* of its data files */
    int64_t raw_bytes;  /* of its fields in memory */
    int64_t block_size; /* bytes that are read and checked together, however few are wanted */
    int64_t non_finite; /* NaN and infinities in its fields and values */
    size_t field_count; /* lists included */
    size_t value_count;
    kiln_layout layout;
    bool compressed;
    bool lossy;
    char name[64]; /* in the store that it was published to, such as "000041-step-1200" */
    char uuid[40];
    char run[40];    /* the UUID of its run */
    char parent[40]; /* that of the checkpoint saved or restored before it, or "" */
    char host[72];   /* of rank 0 */
    char job[64];    /* the job id of the scheduler or of `kiln run`, or "" */
    uint64_t reserved[8];
} kiln_info;

/* ---- Saving and restoring ----------------------------------------------------------- */

typedef struct kiln_store kiln_store;
typedef struct kiln_checkpoint kiln_checkpoint;

/* Collective. Opens the store at `path`, creating it and its parents, and takes its lock.
 * `options` is NULL or "key=value,key=value"; the environment's KILN_OPTIONS overrides it.
 * doc/options.md lists the keys. After an error `*store` is NULL. */
KILN_CHECKED kiln_status kiln_open(kiln_store **store, MPI_Comm comm, const char *path,
                                   const char *options);

/* Collective, before MPI_Finalize. Finishes a background save and reports its outcome, then
 * frees the store whatever the outcome. NULL is allowed. In a forked child it does nothing, and
 * the other collective calls fail. */
KILN_CHECKED kiln_status kiln_close(kiln_store *store);

/* Binding tells the store where state lives. The description is copied; the memory must stay
 * valid until the name is bound again or unbound. Fields, lists and values share one set of
 * names. A bad binding also fails every save, restore and step, on all ranks, until its name
 * is bound again or unbound, so these results need no check. */
KILN_API kiln_status kiln_bind(kiln_store *store, const kiln_field *field);
KILN_API kiln_status kiln_bind_list(kiln_store *store, const kiln_list *list);
/* A value is `count` elements that are equal on all ranks. It returns bit for bit. */
KILN_API kiln_status kiln_bind_value(kiln_store *store, const char *name, void *data,
                                     kiln_dtype dtype, size_t count);
/* The same, but a checkpoint may lack it: see kiln_restored. */
KILN_API kiln_status kiln_bind_optional_value(kiln_store *store, const char *name, void *data,
                                              kiln_dtype dtype, size_t count);
/* Leaves the name out of later saves and restores. KILN_ERR_NOT_FOUND if it is not bound. */
KILN_API kiln_status kiln_unbind(kiln_store *store, const char *name);

/* Collective; `step` (0 to 2^53 - 1) and `time` (finite) must match. Saves all bound state and
 * returns when the checkpoint is durable and published. After an error nothing is published
 * and earlier checkpoints are whole. Returns KILN_STOP in place of KILN_OK if kiln_due has
 * decided to stop. A store that holds checkpoints refuses to save until one is restored,
 * unless it was opened with start=fresh. */
KILN_CHECKED kiln_status kiln_save(kiln_store *store, int64_t step, double time);

/* Collective. Like kiln_save, but returns once the state is copied, so the program may change
 * it at once. kiln_step or kiln_due publishes it when the data is written; a save, restore,
 * wait or close waits for that. The call that publishes it also reports its failure. A save
 * that returns KILN_STOP is already published. */
KILN_CHECKED kiln_status kiln_save_async(kiln_store *store, int64_t step, double time);
/* Collective. Waits for the background save, if there is one, and publishes it. */
KILN_CHECKED kiln_status kiln_wait(kiln_store *store);

/* Collective. Fills all bound state from the newest checkpoint of `step`, and `info` (which
 * may be NULL) with its description. KILN_LATEST passes over rejected and damaged checkpoints
 * with a warning, and gives KILN_EMPTY, touching nothing, if there never was one. After an
 * error the bound memory is undefined, and the store refuses to save until a restore works. */
KILN_CHECKED kiln_status kiln_restore(kiln_store *store, int64_t step, kiln_info *info);

/* Collective. The two halves of kiln_restore(KILN_LATEST), for a program that learns its
 * sizes from the checkpoint:
 *
 *     kiln_checkpoint *candidate = NULL;
 *     while ((status = kiln_next_candidate(store, &candidate)) == KILN_OK) {
 *         ... inspect the candidate, allocate, bind ...
 *         if ((status = kiln_restore_from(store, candidate, &at)) != KILN_ERR_DAMAGED)
 *             break;
 *     }
 *     kiln_checkpoint_close(candidate);
 *
 * kiln_next_candidate closes `*candidate` and opens the next older checkpoint, starting with
 * the latest when given NULL. With any result but KILN_OK, `*candidate` is NULL.
 * kiln_restore_from takes any checkpoint that is open on the same ranks as the store. */
KILN_CHECKED kiln_status kiln_next_candidate(kiln_store *store, kiln_checkpoint **candidate);
KILN_CHECKED kiln_status kiln_restore_from(kiln_store *store, kiln_checkpoint *checkpoint,
                                           kiln_info *info);

/* Whether the last restore filled this binding. An optional one that it did not fill is as it was,
 * even after a fallback; to make sure of that, optional fields and lists are read twice. */
KILN_API bool kiln_restored(const kiln_store *store, const char *name);

/* ---- The schedule ------------------------------------------------------------------- */

/* Collective, once a step, with the arguments of kiln_save. Saves if an interval (the options
 * every and mtbf; there is none by default) has passed, a deadline is near, an operator has asked
 * or a signal has come. Returns KILN_STOP when the program should exit. From the first call of
 * this or kiln_due until kiln_close, SIGUSR1 and SIGTERM to any rank mean "save and stop"; a
 * handler that the program installed before still runs. A forked child is not affected. */
KILN_CHECKED kiln_status kiln_step(kiln_store *store, int64_t step, double time);

/* Collective. The decision of kiln_step without the save. When `*due` is true, prepare the
 * state and call kiln_step or kiln_save with the same step. */
KILN_CHECKED kiln_status kiln_due(kiln_store *store, int64_t step, bool *due);

/* Whether the ranks have decided to stop, even if the save then failed. */
KILN_API bool kiln_stopping(const kiln_store *store);

/* ---- One checkpoint ----------------------------------------------------------------- */

typedef struct kiln_field_info {
    const char *name;
    kiln_dtype dtype;
    kiln_order order;
    int ndim;
    int64_t shape[KILN_MAX_DIMS];
    double origin[KILN_MAX_DIMS];
    double spacing[KILN_MAX_DIMS];
    size_t element_size;
    const char *record_type; /* or NULL */
    const char *file;        /* its plain array, below the checkpoint; NULL when sharded */
    int64_t raw_bytes;       /* in memory */
    int64_t stored_bytes;    /* on disk */
    /* Over the finite numbers, and over both parts of complex ones; NaN if there are none. */
    double minimum;
    double maximum;
    int64_t non_finite;
    kiln_lossy lossy;
    double error_bound;
    bool is_list;
    bool big_endian;  /* as stored; reading converts all but records to this machine's order */
    size_t rank_map;  /* fields with the same number were written from the same boxes */
    size_t box_count; /* in that rank map: see kiln_checkpoint_box */
    uint64_t reserved[8];
} kiln_field_info;

/* An entry of the rank map. Empty boxes are left out. */
typedef struct kiln_box_info {
    int64_t rank;
    int64_t start[KILN_MAX_DIMS];
    int64_t count[KILN_MAX_DIMS];
    uint64_t reserved[4];
} kiln_box_info;

typedef struct kiln_value_info {
    const char *name;
    kiln_dtype dtype;
    size_t count;     /* elements; for KILN_TEXT, bytes with the terminating NUL */
    const void *data; /* in this machine's byte order */
    uint64_t reserved[4];
} kiln_value_info;

/* Collective. Opens a checkpoint for reading, with no lock, and validates its metadata and
 * index. `path` is a checkpoint under any name, or a store, where `step` picks as it does for
 * kiln_restore. Data files are not needed until they are read. Of the options, those about
 * I/O apply. After an error `*checkpoint` is NULL. */
KILN_CHECKED kiln_status kiln_checkpoint_open(kiln_checkpoint **checkpoint, MPI_Comm comm,
                                              const char *path, int64_t step, const char *options);
/* Collective. NULL is allowed. */
KILN_API void kiln_checkpoint_close(kiln_checkpoint *checkpoint);

/* These results live until the checkpoint is closed. Fields and values are sorted by name.
 * An index past the end or an unknown name gives NULL. */
KILN_API const kiln_info *kiln_checkpoint_info(const kiln_checkpoint *checkpoint);
KILN_API const char *kiln_checkpoint_path(const kiln_checkpoint *checkpoint); /* absolute */
KILN_API const kiln_field_info *kiln_checkpoint_field(const kiln_checkpoint *checkpoint,
                                                      size_t index);
KILN_API const kiln_field_info *kiln_checkpoint_find_field(const kiln_checkpoint *checkpoint,
                                                           const char *name);
KILN_API const kiln_value_info *kiln_checkpoint_value(const kiln_checkpoint *checkpoint,
                                                      size_t index);
KILN_API const kiln_value_info *kiln_checkpoint_find_value(const kiln_checkpoint *checkpoint,
                                                           const char *name);

/* Entry `index` of the field's rank map, which is sorted by rank. False past the end. */
KILN_API bool kiln_checkpoint_box(const kiln_checkpoint *checkpoint, const char *field,
                                  size_t index, kiln_box_info *box);

/* Collective. Reads any boxes of some fields or lists, opening only the files and checking
 * only the blocks that hold them. The dtype must be the stored one. So must ndim and the
 * shape, unless they are left zero. Lossy fields are read without `allow_lossy`. */
KILN_CHECKED kiln_status kiln_checkpoint_read(kiln_checkpoint *checkpoint, const kiln_field *fields,
                                              size_t field_count);

/* Calls `visit` for each data file that holds part of the box, with its path below the
 * checkpoint and its size. Every read also needs metadata.json and blocks.idx. */
typedef void (*kiln_file_fn)(void *context, const char *file, int64_t bytes);
KILN_CHECKED kiln_status kiln_checkpoint_files(kiln_checkpoint *checkpoint, const char *field,
                                               const int64_t *start, const int64_t *count,
                                               kiln_file_fn visit, void *context);

/* ---- The catalog: one process, no lock, safe beside a running job -------------------- */

typedef struct kiln_entry {
    const char *name;
    const char *path;    /* the store's path as given, then the name */
    kiln_status status;  /* of its metadata and file sizes; only kiln_verify reads the data */
    const char *problem; /* NULL, or what is wrong */
    bool described;      /* false: the metadata is unusable; `info` holds only sequence and step */
    kiln_info info;
    bool pinned;
    bool rejected;
    bool removed;       /* by kiln_prune; in a dry run, it would be */
    const char *reason; /* by kiln_prune: why it stays or goes */
    uint64_t reserved[4];
} kiln_entry;

typedef enum kiln_writer_state {
    KILN_WRITER_NONE = 0, /* no job has left a record */
    KILN_WRITER_LIVE,     /* it holds the lock */
    KILN_WRITER_UNSEEN,   /* not closed, on a host or file system whose locks may not show here */
    KILN_WRITER_DIED,     /* it ended without kiln_close, or had to stop and did not save */
    KILN_WRITER_STOPPED,  /* it closed after KILN_STOP */
    KILN_WRITER_CLOSED
} kiln_writer_state;

/* The job that last opened a store for writing. */
typedef struct kiln_writer {
    kiln_writer_state state;
    int64_t pid;    /* of its rank 0 */
    int64_t opened; /* seconds since 1970 */
    char id[40];    /* new at every kiln_open */
    char host[72];
    char job[64];
    uint64_t reserved[4];
} kiln_writer;

typedef struct kiln_catalog {
    kiln_entry *entries; /* oldest first */
    size_t count;
    size_t debris_count; /* left by interrupted saves and deletions; kiln_prune: removed */
    int64_t debris_bytes;
    bool saving; /* a save is in progress */
    kiln_writer writer;
    uint64_t reserved[8];
} kiln_catalog;

/* Lists a store, or a single checkpoint as a catalog of one. A broken checkpoint is an entry
 * with a problem, not an error. The entries and their texts live until kiln_catalog_free, which
 * also takes NULL. */
KILN_CHECKED kiln_status kiln_catalog_read(kiln_catalog **catalog, const char *path);
KILN_API void kiln_catalog_free(kiln_catalog *catalog);

/* The catalog's `writer` alone, cheaply enough to poll. A path that is no store is an error. */
KILN_CHECKED kiln_status kiln_writer_read(kiln_writer *writer, const char *store_path);

/* Both callbacks are optional and run on the calling thread. */
typedef struct kiln_verify_hooks {
    /* Once for each damaged pair of file and field. `field` is NULL for metadata and index. */
    void (*damage)(void *context, const char *file, const char *field, const char *problem);
    void (*progress)(void *context, int64_t done_bytes, int64_t total_bytes); /* raw bytes */
    void *context;
    uint64_t reserved[4];
} kiln_verify_hooks;

/* Reads and checks every block of one checkpoint: the one at `path`, or in a store the newest
 * of `step` or of all, whatever its state. KILN_ERR_DAMAGED if it finds damage, and
 * KILN_ERR_NOT_FOUND if the checkpoint was deleted meanwhile. `hooks` may be NULL. */
KILN_CHECKED kiln_status kiln_verify(const char *path, int64_t step,
                                     const kiln_verify_hooks *hooks);

/* A checkpoint stays if any rule keeps it. Zero turns a rule off; with all off, all stay. */
typedef struct kiln_policy {
    int64_t keep;       /* the newest this many distinct steps */
    int64_t keep_every; /* steps that are a multiple of this */
    double keep_within; /* younger than this many seconds */
    bool dry_run;
    uint64_t reserved[4];
} kiln_policy;

/* Removes debris and the checkpoints that the policy does not keep. It never removes a pinned
 * one, one that holds files Kiln did not write, or a run's newest that is intact, that is
 * exact, or that is free of NaN and infinity; it reads those through before it removes older
 * ones. `outcome`, if not NULL, gets the catalog as it was, with each verdict, for
 * kiln_catalog_free. */
KILN_CHECKED kiln_status kiln_prune(const char *store_path, const kiln_policy *policy,
                                    kiln_catalog **outcome);

typedef enum kiln_mark_kind {
    KILN_MARK_CLEAR = 0, /* also forgets the restarts counted for max_restarts */
    KILN_MARK_PIN = 1,   /* retention never removes it */
    KILN_MARK_REJECT = 2 /* KILN_LATEST passes over it */
} kiln_mark_kind;

/* Marks a checkpoint of a store, picked as by kiln_verify. The mark is a file beside the
 * checkpoint, so a copy of the checkpoint alone has none. */
KILN_CHECKED kiln_status kiln_mark(const char *path, int64_t step, kiln_mark_kind mark);

typedef enum kiln_request_kind { KILN_REQUEST_SAVE = 1, KILN_REQUEST_STOP = 2 } kiln_request_kind;

/* Asks the store's present writer, and no later one, to save at its next kiln_step, or to save
 * and stop. KILN_ERR_NOT_FOUND if there is none. With `wait_seconds` above zero (INFINITY is
 * allowed) it returns when the checkpoint is published and describes it in `info`, which may be
 * NULL; KILN_ERR_BUSY if time runs out, KILN_ERR_STATE if the writer published nothing. */
KILN_CHECKED kiln_status kiln_request(const char *store_path, kiln_request_kind kind,
                                      double wait_seconds, kiln_info *info);

/* Reads a duration as options do: "90s", "10m", "1.5h", "2d" or "1h30m". */
KILN_CHECKED kiln_status kiln_duration_parse(const char *text, double *seconds);

/* ---- One array file ----------------------------------------------------------------- */

/* A path that ends in ".npy", in any letter case, is a NumPy file. Any other is a headerless
 * array in the field's order and this machine's byte order. The field needs no name, and ndim
 * may be 0 for one element, which rank 0 writes and every rank reads. Of the options, those
 * about I/O apply. */

typedef struct kiln_array_info {
    kiln_dtype dtype; /* KILN_RECORD for strings, dates and structured types */
    kiln_order order;
    int ndim;
    int64_t shape[KILN_MAX_DIMS];
    size_t element_size;
    int64_t data_offset; /* of the first cell, in the file */
    bool big_endian;
    char record_type[KILN_MAX_RECORD_TYPE + 8]; /* the header's `descr`, for every dtype */
    uint64_t reserved[8];
} kiln_array_info;

/* Collective. Writes the file durably, creating parent directories. The boxes must tile the
 * array. A failed write leaves the old file. */
KILN_CHECKED kiln_status kiln_array_write(MPI_Comm comm, const char *path, const kiln_field *field,
                                          const char *options);

/* Collective. Reads any boxes, converting numbers to this machine's byte order. The dtype and
 * shape must be the file's; KILN_RECORD of the element's size takes the bytes as they are.
 * If the file is replaced meanwhile the read begins again, and in the end gives KILN_ERR_BUSY. */
KILN_CHECKED kiln_status kiln_array_read(MPI_Comm comm, const char *path, const kiln_field *field,
                                         const char *options);

/* Collective. Describes a .npy file from its header, and checks the file's size. */
KILN_CHECKED kiln_status kiln_array_inspect(MPI_Comm comm, const char *path, kiln_array_info *info);

/* Expands a template such as "out/u_%04d.bin" into `path`, which holds `size` bytes. It takes
 * "%%" and at most one "%d" or "%i", with an optional zero flag and width. */
KILN_CHECKED kiln_status kiln_array_path(char *path, size_t size, const char *path_template,
                                         int64_t increment);

/* ---- Decomposition ------------------------------------------------------------------ */

/* Splits `shape` over a grid of `ranks` processes, and gives the box of `rank`. Extents differ
 * by at most one, the larger first. Zeros in `grid` are replaced so that the boxes have the
 * least surface; NULL is all zeros. Ranks fill the grid last dimension fastest, as they do in
 * MPI_Cart_create. */
KILN_CHECKED kiln_status kiln_split(int ndim, const int64_t *shape, int ranks, int rank, int *grid,
                                    int64_t *start, int64_t *count);

/* Collective. From each rank's place in a process grid and its own extents, which may be
 * uneven or zero, finds where its box starts and the shape of the whole. */
KILN_CHECKED kiln_status kiln_locate(MPI_Comm comm, int ndim, const int *coords,
                                     const int64_t *count, int64_t *start, int64_t *shape);

#ifdef __cplusplus
}
#endif

#endif
