/* Preloaded into a peer, it asks for huge pages for the peer's arrays, as bwsurvey does for its
 * own. Otherwise a host that grants them only on request would flatter bwsurvey. */
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)
#define EXPORTED __attribute__((visibility("default")))

static void ask(uintptr_t start, size_t bytes)
{
    size_t lead = start % (size_t)sysconf(_SC_PAGESIZE);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    madvise((void *)(start - lead), lead + bytes, MADV_HUGEPAGE);
}

static void *allocate(size_t alignment, size_t bytes)
{
    void *memory = memalign(alignment, bytes);
    if (memory && bytes >= HUGE_PAGE_BYTES)
        ask((uintptr_t)memory, bytes);
    return memory;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return allocate(alignment, size);
}

EXPORTED int posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = allocate(alignment, size);
    return *memory ? 0 : ENOMEM;
}

static int ask_for_segments(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size, (void)context;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_memsz > segment->p_filesz + HUGE_PAGE_BYTES)
            ask(object->dlpi_addr + segment->p_vaddr, segment->p_memsz);
    }
    return 0;
}

/* STREAM's arrays are static. */
__attribute__((constructor)) static void ask_for_static_arrays(void)
{
    dl_iterate_phdr(ask_for_segments, NULL);
}
