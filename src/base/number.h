/* Arithmetic on sizes, and clocks. */
#ifndef KILN_BASE_NUMBER_H
#define KILN_BASE_NUMBER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>
#include <time.h>

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

/* The largest size or step: every JSON reader holds integers exactly up to here. */
#define MAX_EXACT ((INT64_C(1) << 53) - 1)

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* The C library's evaluate an argument twice. Given a counter that another thread advances, its MIN
 * can return more than the other argument. */
#undef MIN
#undef MAX
#define MIN(a, b) PICK(a, <, b, __COUNTER__)
#define MAX(a, b) PICK(a, >, b, __COUNTER__)
#define PICK(a, beats, b, unique) PICK_ONCE(a, beats, b, unique)
#define PICK_ONCE(a, beats, b, unique)                                                             \
    __extension__({                                                                                \
        __auto_type first##unique = (a);                                                           \
        __auto_type second##unique = (b);                                                          \
        first##unique beats second##unique ? first##unique : second##unique;                       \
    })

/* For comparison functions. */
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))

/* Compiles a loop for each vector width, and picks one when the library loads. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_THREAD__)
#define VECTORIZED                                                                                 \
    __attribute__((target_clones("arch=x86-64-v4", "avx2", "default"), optimize("O3")))
#else
#define VECTORIZED
#endif

/* For sizes that are not negative. False if the result would pass MAX_EXACT. */
static inline bool size_multiply(int64_t *size, int64_t factor)
{
    return !__builtin_mul_overflow(*size, factor, size) && *size <= MAX_EXACT;
}

static inline bool size_add(int64_t *size, int64_t term)
{
    return !__builtin_add_overflow(*size, term, size) && *size <= MAX_EXACT;
}

static inline int64_t divide_up(int64_t value, int64_t unit)
{
    return (value + unit - 1) / unit;
}

static inline int64_t round_up(int64_t value, int64_t unit)
{
    return divide_up(value, unit) * unit;
}

static inline bool is_power_of_two(int64_t value)
{
    return value > 0 && (value & (value - 1)) == 0;
}

static inline double clock_seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline double steady_seconds(void)
{
    return clock_seconds(CLOCK_MONOTONIC);
}

static inline double calendar_seconds(void)
{
    return clock_seconds(CLOCK_REALTIME);
}

/* For polling: naps and returns true, unless the steady clock has passed `deadline`. */
static inline bool nap_until(double deadline)
{
    if (steady_seconds() >= deadline)
        return false;
    nanosleep(&(struct timespec){.tv_nsec = 20L * 1000 * 1000}, NULL);
    return true;
}

#endif
