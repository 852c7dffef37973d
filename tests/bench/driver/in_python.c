/* in_python.py loads the driver as a shared library, fills `python` and calls main. */
#include "language.h"

struct {
    void (*open)(const char *path, const char *options, const struct arrays *arrays);
    void (*bind)(void);
    void (*save)(int64_t step);
    void (*save_async)(int64_t step);
    void (*step)(int64_t step);
    void (*wait)(void);
    void (*restore)(void);
    void (*close)(void);
} python;

void language_open(const char *path, const char *options, const struct arrays *arrays)
{
    python.open(path, options, arrays);
}

void language_bind(void)
{
    python.bind();
}

void language_save(int64_t step)
{
    python.save(step);
}

void language_save_async(int64_t step)
{
    python.save_async(step);
}

void language_step(int64_t step)
{
    python.step(step);
}

void language_wait(void)
{
    python.wait();
}

void language_restore(void)
{
    python.restore();
}

void language_close(void)
{
    python.close();
}
