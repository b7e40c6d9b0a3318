// Stands in for libnvidia-ml.so.1. Its three GPUs are in one order by index, another by bus and a third by file.
#include <stdio.h>
#include <string.h>

struct gpu {
  const char* name;
  unsigned bus, minor, busy;
};
static struct gpu gpus[] = {
    {"NVIDIA A100 80GB", 0x81, 1, 50}, {"NVIDIA A100 80GB", 0x3b, 2, 100}, {"Tesla T4", 0xaf, 0, 0}};
enum { kCount = sizeof gpus / sizeof gpus[0], kNotFound = 6 };

struct pci {
  char legacy_bus_id[16];
  unsigned domain, bus, device, device_id, subsystem_id;
  char bus_id[32];
};

int nvmlInit_v2(void) { return 0; }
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
  rates[0] = gpu->busy;
  rates[1] = 0;
  return 0;
}

int nvmlDeviceGetMemoryInfo(struct gpu* gpu, unsigned long long total_free_used[3]) {
  total_free_used[2] = (unsigned long long)gpu->busy << 20;
  return 0;
}
