/* start LOADER: prints the microseconds that dlopen and the first clGetPlatformIDs take, the KiB of resident memory
 * that they add, the number of platforms, the microseconds of the dlopen alone, and the page faults. */
#include "measure.h"
#include <dlfcn.h>
#include <sys/resource.h>

static long resident_kib(void) {
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    long kib = 0;
    for (char line[256]; fgets(line, sizeof line, file) && sscanf(line, "Rss: %ld", &kib) != 1;)
        ;
    fclose(file);
    return kib;
}

static long page_faults(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

static void *loader;
static double opened;

__attribute__((noinline)) static uint32_t measured(const char *path) {
    void *platform;
    uint32_t count = 0;
    loader = dlopen(path, RTLD_LAZY);
    opened = nanoseconds();
    ((__typeof__(clGetPlatformIDs) *)dlsym(loader, "clGetPlatformIDs"))(1, &platform, &count);
    return count;
}

int main(int count, char **words) {
    if (count != 2)
        return 2;
    /* The first use of each pages in code of its own. */
    resident_kib(), nanoseconds(), page_faults();
    long before = resident_kib(), faults = page_faults();
    double started = nanoseconds();
    uint32_t platforms = measured(words[1]);
    double taken = nanoseconds() - started;
    faults = page_faults() - faults;
    printf("%f %ld %u %f %ld\n", taken / 1000, resident_kib() - before, platforms, (opened - started) / 1000, faults);
    /* The name of a peer that the user gives by its path is not known. */
    if (strcmp(getenv("EXPECTED_LOADER"), "any"))
        check_loader(dlsym(loader, "clGetExtensionFunctionAddress"));
}
