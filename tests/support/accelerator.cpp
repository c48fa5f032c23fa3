// Two simulated accelerators, as a plug-in for Paddle. They have memory, copies and the four
// kernels that views and gradients need. For any other, Paddle computes on the CPU and copies the
// result back.
//
// Each device stores its bytes scrambled in its own way. So whatever reads its memory as the
// host's, or as the other device's, gets nonsense.

#include <paddle/phi/backends/device_ext.h>
#include <paddle/phi/capi/include/c_device_context.h>
#include <paddle/phi/capi/include/c_kernel_registry.h>
#include <paddle/phi/capi/include/c_scalar.h>
#include <paddle/phi/common/bfloat16.h>
#include <paddle/phi/common/float16.h>

#include <atomic>
#include <complex>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <stdexcept>
#include <vector>

extern "C" {
// The tests read these through ctypes.
std::atomic<long> copies_to_device, copies_to_host;
}

namespace {

constexpr size_t kDevices = 2, kMemory = size_t{1} << 32;
constexpr unsigned char kKeys[kDevices] = {0xff, 0xa5};
// If this is set, every copy to the host arrives with its last byte changed.
const bool kCorrupts = std::getenv("SIMULATED_CORRUPTION");
std::atomic<size_t> in_use[kDevices];
thread_local int current = 0;

C_Status copy(void* to, const void* from, size_t size, unsigned char key) {
  auto* bytes = static_cast<unsigned char*>(std::memmove(to, from, size));
  for (size_t at = 0; at < size; ++at) bytes[at] ^= key;
  return C_SUCCESS;
}

C_Status to_device(C_Device device, void* to, const void* from, size_t size) {
  ++copies_to_device;
  return copy(to, from, size, kKeys[device->id]);
}

C_Status to_host(C_Device device, void* to, const void* from, size_t size) {
  ++copies_to_host;
  copy(to, from, size, kKeys[device->id]);
  if (kCorrupts && size) static_cast<unsigned char*>(to)[size - 1] ^= 1;
  return C_SUCCESS;
}

C_Status allocate(C_Device, void** memory, size_t size) {
  *memory = std::malloc(size);
  return *memory ? C_SUCCESS : C_FAILED;
}

C_Status release(C_Device, void* memory, size_t) {
  std::free(memory);
  return C_SUCCESS;
}

// Which device has each block, by its start. A kernel is not told.
std::map<const void*, int, std::greater<>> owners;
std::mutex owners_lock;

unsigned char key_of(const void* memory) {
  std::lock_guard lock(owners_lock);
  return kKeys[owners.lower_bound(memory)->second];
}

// All work is done when its call returns, so streams and events are only names.
constexpr auto succeed = [](auto...) { return C_SUCCESS; };
constexpr auto make_handle = [](C_Device, auto** handle) {
  static std::atomic<uintptr_t> last{0};
  *reinterpret_cast<uintptr_t*>(handle) = ++last;
  return C_SUCCESS;
};

void describe_devices(C_DeviceInterface& table) {
  table.initialize = table.finalize = succeed;
  table.init_device = table.deinit_device = succeed;
  table.set_device = [](C_Device device) { return current = device->id, C_SUCCESS; };
  table.get_device = [](C_Device device) { return device->id = current, C_SUCCESS; };
  table.get_device_count = [](size_t* count) { return *count = kDevices, C_SUCCESS; };
  table.get_device_list = [](size_t* ids) { return ids[0] = 0, ids[1] = 1, C_SUCCESS; };
  table.create_stream = make_handle;
  table.create_event = make_handle;
  table.destroy_stream = table.query_stream = succeed;
  table.destroy_event = table.query_event = succeed;
  table.record_event = table.stream_wait_event = succeed;
  table.synchronize_device = succeed;
  table.synchronize_stream = succeed;
  table.synchronize_event = succeed;
}

void describe_memory(C_DeviceInterface& table) {
  table.device_memory_allocate = [](C_Device device, void** memory, size_t size) {
    if (in_use[device->id] + size > kMemory) return C_FAILED;
    if (allocate(device, memory, size) != C_SUCCESS) return C_FAILED;
    std::lock_guard lock(owners_lock);
    owners[*memory] = device->id;
    return in_use[device->id] += size, C_SUCCESS;
  };
  table.device_memory_deallocate = [](C_Device device, void* memory, size_t size) {
    std::lock_guard lock(owners_lock);
    owners.erase(memory);
    return in_use[device->id] -= size, release(device, memory, size);
  };
  table.host_memory_allocate = allocate;
  table.host_memory_deallocate = release;
  table.device_memory_set = [](C_Device device, void* memory, unsigned char value, size_t size) {
    return std::memset(memory, value ^ kKeys[device->id], size), C_SUCCESS;
  };
  table.device_memory_stats = [](C_Device device, size_t* total, size_t* free) {
    return *total = kMemory, *free = kMemory - in_use[device->id], C_SUCCESS;
  };
  table.device_min_chunk_size = [](C_Device, size_t* size) { return *size = 64, C_SUCCESS; };
  table.memory_copy_h2d = to_device;
  table.memory_copy_d2h = to_host;
  table.memory_copy_d2d = [](C_Device, void* to, const void* from, size_t size) {
    return copy(to, from, size, 0);
  };
  table.memory_copy_p2p = [](C_Device target, C_Device source, void* to, const void* from,
                             size_t size) {
    return copy(to, from, size, kKeys[target->id] ^ kKeys[source->id]);
  };
}

using Sizes = std::vector<int64_t>;
thread_local PD_Status status;

Sizes shape_of(const PD_Tensor* x) {
  Sizes shape(PD_TensorGetNumDims(x, &status));
  for (size_t at = 0; at < shape.size(); ++at) shape[at] = PD_TensorGetDim(x, at, &status);
  return shape;
}

// Where element `at` lies, counting in row-major order.
int64_t offset_of(int64_t at, const Sizes& shape, const Sizes& strides) {
  int64_t offset = 0;
  for (size_t dim = shape.size(); dim--; at /= shape[dim]) offset += at % shape[dim] * strides[dim];
  return offset;
}

Sizes strides_of(const PD_Tensor* x) {
  Sizes strides(PD_TensorGetNumDims(x, &status));
  for (size_t at = 0; at < strides.size(); ++at) strides[at] = PD_TensorGetStride(x, at, &status);
  return strides;
}

template <typename Function>
void enrol(const char* name, PD_DataType dtype, Function* function, size_t inputs,
           std::vector<PD_KernelArgumentType> settings = {}) {
  std::vector<PD_KernelArgumentType> tensors(inputs, PD_ARG_TYPE_TENSOR);
  PD_RegisterPhiKernel(
      name, "simulated", dtype, ALL_LAYOUT, inputs, tensors.data(), settings.size(),
      settings.data(), 1, tensors.data(), [](const PD_KernelKey*, PD_Kernel*) {},
      [](PD_KernelContext*) { std::abort(); }, reinterpret_cast<void*>(function));
}

// Paddle adds up gradients with this, and would run the CPU's on the device's memory.
template <typename T, PD_DataType dtype>
void add(const PD_DeviceContext* context, const PD_Tensor* x, const PD_Tensor* y, PD_Tensor* out) {
  const Sizes shape = shape_of(out);
  std::vector<T> sums(PD_TensorGetElementCount(out, &status));
  for (const PD_Tensor* term : {x, y}) {
    Sizes have = shape_of(term), steps(shape.size(), 0);
    for (int64_t back = 1, step = 1; back <= int64_t(have.size()); step *= have.end()[-back++]) {
      steps.end()[-back] = have.end()[-back] == 1 ? 0 : step;
    }
    auto* values = static_cast<const T*>(PD_TensorGetDataPointer(term, &status));
    for (size_t at = 0; at < sums.size(); ++at) {
      T value;
      copy(&value, values + offset_of(at, shape, steps), sizeof(T), key_of(values));
      sums[at] = term == x && x != y ? value : sums[at] + value;
    }
  }
  void* memory = PD_DeviceContextAllocateTensor(context, out, 0, dtype, &status);
  if (!sums.empty()) copy(memory, sums.data(), sums.size() * sizeof(T), key_of(memory));
}

template <PD_DataType dtype, size_t size>
struct Kernels {
  static void copy_elements(const PD_Tensor* x, PD_Tensor* out) {
    int64_t count = PD_TensorGetElementCount(out, &status);
    if (count <= 0) return;
    auto* from = static_cast<const char*>(PD_TensorGetDataPointer(x, &status));
    auto* to = static_cast<char*>(PD_TensorGetDataPointer(out, &status));
    Sizes shape = shape_of(x), steps = strides_of(x);
    Sizes out_shape = shape_of(out), out_steps = strides_of(out);
    for (int64_t at = 0; at < count; ++at) {
      std::memmove(to + offset_of(at, out_shape, out_steps) * size,
                   from + offset_of(at, shape, steps) * size, size);
    }
  }

  static void contiguous(const PD_DeviceContext* context, const PD_Tensor* x, PD_Tensor* out) {
    Sizes shape = shape_of(x), strides(shape.size(), 1);
    for (size_t dim = shape.size(); dim-- > 1;) strides[dim - 1] = strides[dim] * shape[dim];
    lay_out(out, shape, strides, 0);
    PD_DeviceContextAllocateTensor(context, out, 0, dtype, &status);
    copy_elements(x, out);
  }

  static void strided_copy(const PD_DeviceContext*, const PD_Tensor* x, const Sizes& shape,
                           const Sizes& strides, int64_t offset, PD_Tensor* out) {
    lay_out(out, shape, strides, offset);
    copy_elements(x, out);
  }

  // The gradients of views ask for it.
  static void fill(const PD_DeviceContext* context, const PD_Tensor*, PD_Scalar* value,
                   PD_Tensor* out) {
    if (PD_ScalarGetFloat64Data(value))
      throw std::invalid_argument("this device fills with 0 only");
    void* memory = PD_DeviceContextAllocateTensor(context, out, 0, dtype, &status);
    const int64_t count = PD_TensorGetElementCount(out, &status);
    if (count > 0) std::memset(memory, key_of(memory), count * size);
  }

  static void lay_out(PD_Tensor* x, const Sizes& shape, const Sizes& strides, int64_t offset) {
    PD_TensorSetDims(x, shape.size(), shape.data(), &status);
    PD_TensorSetStrides(x, strides.size(), strides.data(), &status);
    PD_TensorSetOffset(x, offset, &status);
  }

  static void add_all() {
    enrol("contiguous", dtype, contiguous, 1);
    enrol("strided_copy", dtype, strided_copy, 1,
          {PD_ARG_TYPE_LIST_INT64, PD_ARG_TYPE_LIST_INT64, PD_ARG_TYPE_INT64});
    enrol("fill", dtype, fill, 1, {PD_ARG_TYPE_SCALAR});
  }
};

template <size_t size, PD_DataType... dtypes>
void add_kernels() {
  (Kernels<dtypes, size>::add_all(), ...);
}

}  // namespace

void InitPlugin(CustomRuntimeParams* params) {
  PADDLE_CUSTOM_RUNTIME_CHECK_VERSION(params);
  params->device_type = const_cast<char*>("simulated");
  params->sub_device_type = const_cast<char*>("1");
  *params->interface = C_DeviceInterface{};
  params->interface->size = sizeof(C_DeviceInterface);
  describe_devices(*params->interface);
  describe_memory(*params->interface);
  add_kernels<1, BOOL, UINT8, INT8>();
  add_kernels<2, INT16, FLOAT16, BFLOAT16>();
  add_kernels<4, INT32, FLOAT32>();
  add_kernels<8, INT64, FLOAT64, COMPLEX64>();
  add_kernels<16, COMPLEX128>();
  enrol("add", FLOAT16, add<phi::dtype::float16, FLOAT16>, 2);
  enrol("add", BFLOAT16, add<phi::dtype::bfloat16, BFLOAT16>, 2);
  enrol("add", FLOAT32, add<float, FLOAT32>, 2);
  enrol("add", FLOAT64, add<double, FLOAT64>, 2);
  enrol("add", COMPLEX64, add<std::complex<float>, COMPLEX64>, 2);
  enrol("add", COMPLEX128, add<std::complex<double>, COMPLEX128>, 2);
}
