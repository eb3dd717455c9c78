/* A Python module with one function, names(), which lists the OpenCL platforms. */
#include <Python.h>
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

enum { MAX_PLATFORMS = 16 };

static PyObject *names(PyObject *module, PyObject *unused) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    cl_int status = clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    if (status)
        return PyErr_Format(PyExc_RuntimeError, "clGetPlatformIDs: %d", status);
    PyObject *list = PyList_New(0);
    for (cl_uint i = 0; list && i < count && i < MAX_PLATFORMS; i++) {
        char text[256] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof text - 1, text, NULL);
        PyObject *name = PyUnicode_FromString(text);
        if (!name || PyList_Append(list, name))
            Py_CLEAR(list);
        Py_XDECREF(name);
    }
    return list;
}

static PyMethodDef methods[] = {{"names", names, METH_NOARGS, NULL}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "platforms", .m_methods = methods};

PyMODINIT_FUNC PyInit_platforms(void) { return PyModule_Create(&definition); }
