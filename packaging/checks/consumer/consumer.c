/* Prints the file of the loader that it runs on, and each platform. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    char name[256];
    Dl_info loader;
    if (clGetPlatformIDs(16, platforms, &count) || !dladdr(dlsym(RTLD_NEXT, "clGetPlatformIDs"), &loader))
        return 1;
    printf("loader %s\n", loader.dli_fname);
    for (cl_uint i = 0; i < count && i < 16; i++)
        if (!clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL))
            printf("platform %s\n", name);
    return 0;
}
