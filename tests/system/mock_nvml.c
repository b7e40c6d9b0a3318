// Stands in for libnvidia-ml.so.1. Its three GPUs are in one order by index, another by bus and a third by file.
// With -DSPLIT they are split by MIG.
// With -DSTARTS a start is noted in that file and fails, or with -DHANGS=1 hangs.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct gpu {
  const char* name;
  unsigned bus, minor, busy;
};
static struct gpu gpus[] = {
    {"NVIDIA A100 80GB", 0x81, 1, 50}, {"NVIDIA A100 80GB", 0x3b, 2, 100}, {"Tesla T4", 0xaf, 0, 0}};
enum { kCount = sizeof gpus / sizeof gpus[0], kNotSupported = 3, kNotFound = 6, kNoDriver = 9, kWrongVersion = 25, kReserved = 300 << 20 };

struct pci {
  char legacy_bus_id[16];
  unsigned domain, bus, device, device_id, subsystem_id;
  char bus_id[32];
};

int nvmlInit_v2(void) {
#ifdef STARTS
  FILE* starts = fopen(STARTS, "a");
  fputs("start\n", starts);
  fclose(starts);
  while (HANGS) pause();
  return kNoDriver;
#endif
  return 0;
}

int nvmlShutdown(void) { return 0; }

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = kCount;
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct gpu** gpu) {
  *gpu = &gpus[index];
  return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* id, struct gpu** gpu) {
  unsigned bus = 0;
  sscanf(id, "%*x:%x", &bus);
  for (*gpu = gpus; *gpu < gpus + kCount; ++*gpu) {
    if ((*gpu)->bus == bus) return 0;
  }
  return kNotFound;
}

int nvmlDeviceGetName(struct gpu* gpu, char* name, unsigned size) {
  snprintf(name, size, "%s", gpu->name);
  return 0;
}

int nvmlDeviceGetMinorNumber(struct gpu* gpu, unsigned* minor) {
  *minor = gpu->minor;
  return 0;
}

int nvmlDeviceGetPciInfo_v3(struct gpu* gpu, struct pci* pci) {
  memset(pci, 0, sizeof *pci);
  pci->domain = 0xfffe;  // No real device is there.
  pci->bus = gpu->bus;
  return 0;
}

int nvmlDeviceGetUtilizationRates(struct gpu* gpu, unsigned rates[2]) {
#ifdef SPLIT
  return kNotSupported;
#endif
  rates[0] = gpu->busy;
  rates[1] = 0;
  return 0;
}

int nvmlDeviceGetMemoryInfo(struct gpu* gpu, unsigned long long total_free_used[3]) {
  total_free_used[2] = (gpu->busy << 20) + kReserved;
  return 0;
}

struct memory {
  unsigned version;
  unsigned long long total, reserved, free, used;
};

int nvmlDeviceGetMemoryInfo_v2(struct gpu* gpu, struct memory* memory) {
  if (memory->version != 0x02000028) return kWrongVersion;
  memory->total = 1ULL << 34;
  memory->reserved = kReserved;
  memory->used = gpu->busy << 20;
  memory->free = memory->total - memory->reserved - memory->used;
  return 0;
}
