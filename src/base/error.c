#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static _Thread_local char last_error[ERROR_SIZE];
static kiln_log_fn log_callback;
static void *log_context;

const char *kiln_version(void)
{
    return PACKAGE_VERSION;
}

const char *kiln_last_error(void)
{
    return last_error;
}

void kiln_set_log(kiln_log_fn log, void *context)
{
    log_callback = log;
    log_context = context;
}

__attribute__((format(printf, 2, 0))) static void compose(char *message, const char *format,
                                                          va_list arguments, const char *cause)
{
    char raw[ERROR_SIZE];
    int length = vsnprintf(raw, sizeof raw, format, arguments);
    if (cause && length >= 0 && (size_t)length < sizeof raw)
        snprintf(raw + length, sizeof raw - (size_t)length, ": %s", cause);
    text_printable(message, ERROR_SIZE, raw);
}

void error_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(last_error, format, arguments, NULL);
    va_end(arguments);
}

void error_prefix(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(last_error, format, arguments, last_error);
    va_end(arguments);
}

kiln_status error_system(int code, const char *format, ...)
{
    char words[128];
    va_list arguments;
    va_start(arguments, format);
    compose(last_error, format, arguments, strerror_r(code, words, sizeof words));
    va_end(arguments);

    switch (code) {
    case ENOENT:
    case ENOTDIR:
    case ELOOP:
        return KILN_ERR_NOT_FOUND;
    case ENOSPC:
    case EDQUOT:
        return KILN_ERR_NO_SPACE;
    case EACCES:
    case EPERM:
    case EROFS:
        return KILN_ERR_PERMISSION;
    case ENOMEM:
        return KILN_ERR_NO_MEMORY;
    case ENAMETOOLONG:
        return KILN_ERR_INVALID;
    default:
        return KILN_ERR_IO;
    }
}

void failure_keep(struct failure *failure, kiln_status status)
{
    failure->status = status;
    snprintf(failure->message, sizeof failure->message, "%s", status < 0 ? last_error : "");
}

kiln_status failure_raise(const struct failure *failure)
{
    if (failure->status < 0)
        snprintf(last_error, sizeof last_error, "%s", failure->message);
    return failure->status;
}

static void emit(kiln_severity severity, const char *message)
{
    if (log_callback)
        log_callback(log_context, severity, message);
    else
        fprintf(stderr, "kiln: %s: %s\n", severity == KILN_ERROR ? "error" : "warning", message);
}

kiln_status error_log(kiln_status status)
{
    if (status < 0)
        emit(KILN_ERROR, last_error);
    return status;
}

void warning_log(const char *format, ...)
{
    char message[ERROR_SIZE];
    va_list arguments;
    va_start(arguments, format);
    compose(message, format, arguments, NULL);
    va_end(arguments);
    emit(KILN_WARNING, message);
}
