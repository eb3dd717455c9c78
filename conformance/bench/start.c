/* start LOADER: prints the microseconds that dlopen and the first clGetPlatformIDs take, the KiB of resident memory
 * that they add, and the number of platforms. */
#include "measure.h"
#include <dlfcn.h>

static long resident_kib(void) {
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    long kib = 0;
    for (char line[256]; fgets(line, sizeof line, file) && sscanf(line, "Rss: %ld", &kib) != 1;)
        ;
    fclose(file);
    return kib;
}

static void *loader;

__attribute__((noinline)) static uint32_t measured(const char *path) {
    void *platform;
    uint32_t count = 0;
    loader = dlopen(path, RTLD_LAZY);
    ((__typeof__(clGetPlatformIDs) *)dlsym(loader, "clGetPlatformIDs"))(1, &platform, &count);
    return count;
}

int main(int count, char **words) {
    if (count != 2)
        return 2;
    /* The first use of each pages in code of its own. */
    resident_kib(), nanoseconds();
    long before = resident_kib();
    double started = nanoseconds();
    uint32_t platforms = measured(words[1]);
    double taken = nanoseconds() - started;
    printf("%f %ld %u\n", taken / 1000, resident_kib() - before, platforms);
    check_loader(dlsym(loader, "clGetExtensionFunctionAddress"));
}
