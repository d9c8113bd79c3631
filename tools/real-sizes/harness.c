/* Calls a random program's @main, and prints its checksum, its peak of memory and what it leaked.
 * The linker's --wrap sends the program's allocations here. */
#include <inttypes.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker chooses these names. */
void *__real_aligned_alloc(size_t alignment, size_t size);
void __real_free(void *memory);
void *__wrap_aligned_alloc(size_t alignment, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void __wrap_free(void *memory);

static atomic_size_t live, peak;

/* Fresh memory is often zero, which would hide a read of it. */
void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    void *memory = __real_aligned_alloc(alignment, (size / alignment + 1) * alignment);
    if (!memory)
        return NULL;
    size_t now = live += malloc_usable_size(memory), most = peak;
    while (now > most && !atomic_compare_exchange_weak(&peak, &most, now)) {
    }
    return memset(memory, 0x5a, size);
}

void *__wrap_malloc(size_t size) { return __wrap_aligned_alloc(2 * sizeof(void *), size); }

void *__wrap_calloc(size_t count, size_t size) {
    void *memory = __wrap_malloc(count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void __wrap_free(void *memory) {
    if (memory)
        live -= malloc_usable_size(memory);
    __real_free(memory);
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

#ifdef APPROXIMATE
double main_(void);
#define CHECKSUM "%.17g"
#else
int64_t main_(void);
#define CHECKSUM "%" PRId64
#endif

int main(void) {
    printf(CHECKSUM, main_());
    return printf(" %zu %zu\n", (size_t)peak, (size_t)live) < 0;
}
