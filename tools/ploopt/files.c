#include "files.h"

#include "common.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SPARE_NAMES = 100 };

bool is_standard_stream(const char *path) { return !path || strcmp(path, "-") == 0; }

typedef struct {
    FILE *file;
    int error;
} Input;

/* A failure ends the text, so that input_read can word it with its cause. */
static bool read_some(void *data, char *bytes, size_t capacity, size_t *length) {
    Input *input = data;
    *length = 0;
    if (!feof(input->file) && !ferror(input->file)) {
        *length = fread(bytes, 1, capacity, input->file);
        input->error = ferror(input->file) ? errno : 0;
    }
    return true;
}

ploopt_source *input_read(ploopt_context *context, const char *path) {
    bool is_standard = is_standard_stream(path);
    const char *name = is_standard ? "<stdin>" : path;
    Input input = {.file = is_standard ? stdin : fopen(path, "rb")};
    if (!input.file) {
        complain("cannot open '%s': %s", name, strerror(errno));
        return NULL;
    }
    ploopt_source *source;
    ploopt_source_read(context, name, read_some, &input, &source);
    if (ferror(input.file)) {
        complain("cannot read '%s': %s", name, strerror(input.error));
        source = NULL;
    }
    if (!is_standard)
        fclose(input.file);
    return source;
}

bool output_write(void *data, const char *bytes, size_t length) {
    Output *output = data;
    if (is_standard_stream(output->path)) {
        if (!output->error && fwrite(bytes, 1, length, stdout) != length)
            output->error = errno;
        return true;
    }
    if (length >= output->capacity - output->length) {
        output->capacity = 2 * output->capacity + length + 1;
        output->bytes = resize(output->bytes, output->capacity, 1);
    }
    memcpy(output->bytes + output->length, bytes, length);
    output->length += length;
    return true;
}

static const int ending_signals[] = {
    SIGINT,
    SIGTERM,
#ifdef SIGHUP
    SIGHUP,
#endif
};

typedef struct {
    void (*of_signal[COUNT_OF(ending_signals)])(int);
} Handlers;

static volatile sig_atomic_t deferred_signal;

static void defer(int number) {
    signal(number, defer); /* delivery may have reset it */
    deferred_signal = number;
}

/* Until they are resumed, a request to end the program does not cut a file short. */
static Handlers defer_signals(void) {
    Handlers handlers;
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        handlers.of_signal[i] = signal(ending_signals[i], defer);
    return handlers;
}

static void resume_signals(const Handlers *handlers) {
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        signal(ending_signals[i], handlers->of_signal[i]);
    if (deferred_signal)
        raise(deferred_signal);
}

/* `file` is NULL where it could not be opened. */
static bool write_and_close(const Output *output, FILE *file) {
    int error = errno;
    bool is_written = false;
    if (file) {
        is_written =
            !output->length || fwrite(output->bytes, 1, output->length, file) == output->length;
        error = errno;
        if ((file == stdout || file == stderr ? fflush : fclose)(file) != 0 && is_written) {
            is_written = false;
            error = errno;
        }
    }
    return is_written || complain("cannot write '%s': %s", output->path, strerror(error));
}

/* Renaming a new file over the old would lose its permissions and links. So it is overwritten, but
 * only once a complete copy of the output stands beside it: a full disk then shows before the old
 * text is touched, and a crash leaves one of the two whole. */
static bool replace_contents(const Output *output) {
    char *spare_path = NULL;
    FILE *spare = NULL;
    for (int i = 0; !spare && i < MAX_SPARE_NAMES; i++) {
        free(spare_path);
        spare_path = format_string("%s.new%d", output->path, i);
        spare = fopen(spare_path, "wbx");
    }
    bool is_written = false;
    if (!spare) {
        complain("cannot create a file beside '%s', to replace it safely: %s", output->path,
                 strerror(errno));
    } else if (!write_and_close(output, spare)) {
        remove(spare_path);
    } else if (write_and_close(output, fopen(output->path, "wb"))) {
        remove(spare_path);
        is_written = true;
    } else {
        fprintf(stderr, "ploopt: note: the output is kept in '%s'\n", spare_path);
    }
    free(spare_path);
    return is_written;
}

static bool write_file(const Output *output) {
    FILE *file = fopen(output->path, "wbx");
    if (file) {
        Handlers handlers = defer_signals();
        bool is_written = write_and_close(output, file);
        if (!is_written)
            remove(output->path);
        resume_signals(&handlers);
        return is_written;
    }
    /* Opening to append harms nothing. Devices, pipes and empty files have no text to lose. */
    file = fopen(output->path, "ab");
    long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    if (size > 0) {
        fclose(file);
        Handlers handlers = defer_signals();
        bool is_written = replace_contents(output);
        resume_signals(&handlers);
        return is_written;
    }
    if (write_and_close(output, file))
        return true;
    FILE *emptied = size == 0 ? fopen(output->path, "wb") : NULL;
    if (emptied)
        fclose(emptied);
    return false;
}

/* Opening one of these names anew would forget how the shell opened its file, as with `>>`. */
static FILE *open_descriptor(const char *path) {
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    const char *number = strcmp(path, "/dev/stdout") == 0   ? "1"
                         : strcmp(path, "/dev/stderr") == 0 ? "2"
                                                            : NULL;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (strncmp(path, folders[i], strlen(folders[i])) == 0)
            number = path + strlen(folders[i]);
    if (!number)
        return NULL;
    return strcmp(number, "1") == 0   ? stdout
           : strcmp(number, "2") == 0 ? stderr
                                      : fopen(path, "ab");
}

static bool write_output(const Output *output) {
    FILE *stream = open_descriptor(output->path);
    return stream ? write_and_close(output, stream) : write_file(output);
}

bool output_close(Output *output, bool is_complete) {
    if (is_standard_stream(output->path)) {
        if ((fflush(stdout) != 0 || ferror(stdout)) && !output->error)
            output->error = errno;
        return !ferror(stdout) ||
               complain("cannot write to standard output: %s", strerror(output->error));
    }
    bool is_good = !is_complete || write_output(output);
    free(output->bytes);
    return is_good;
}
