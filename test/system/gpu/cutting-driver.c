// An OpenCL library that leaves out a launch's last work-group while the file that CUT_WHILE names exists, as a driver's
// watchdog might. Every other function is found in the real library, against which this one is linked.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

typedef int Enqueue(void *, void *, unsigned, void *, size_t *, size_t *, unsigned, void *, void *);

int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned dimensions, void *offset, size_t *lanes,
                           size_t *groupLanes, unsigned waits, void *waitList, void *event) {
  Enqueue *real = (Enqueue *)dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel");
  size_t kept = *lanes;
  if (kept > *groupLanes && access(getenv("CUT_WHILE"), F_OK) == 0) kept -= *groupLanes;
  return real(queue, kernel, dimensions, offset, &kept, groupLanes, waits, waitList, event);
}
