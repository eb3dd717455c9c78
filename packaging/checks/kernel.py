"""Lists the platforms, and doubles three numbers on PoCL."""

from array import array

import pyopencl as cl

SOURCE = "kernel void twice(global int *numbers) { numbers[get_global_id(0)] *= 2; }"

platforms = {platform.name: platform for platform in cl.get_platforms()}
print(*platforms, sep="\n")
context = cl.Context(platforms["Portable Computing Language"].get_devices())
queue = cl.CommandQueue(context)
numbers = array("i", [1, 2, 3])
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
cl.Program(context, SOURCE).build().twice(queue, (len(numbers),), None, buffer)
cl.enqueue_copy(queue, numbers, buffer)
print(numbers.tolist())
