/* What the two measuring programs share. */
#pragma once
#include "fake.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

/* Proves which loader was measured. */
static void check_loader(__typeof__(clGetExtensionFunctionAddress) *look_up) {
    int32_t (*ask)(uint32_t, size_t, char *, size_t *) = look_up("clGetICDLoaderInfoOCLICD");
    char name[128] = "";
    if (!ask || ask(3, sizeof name, name, NULL) || strcmp(name, getenv("EXPECTED_LOADER"))) {
        fprintf(stderr, "measured `%s`\n", name);
        exit(3);
    }
}
