// Faults that the checks have to find. Each operation is P-256's fpmul after one faulty stage, so a
// leak has to show against the whole of a real call.
#pragma once

#include "core/curve/parameters.hpp"
#include "core/op/weierstrass/group_operations.hpp"
#include "planted_lanes.hpp"
#include "runtime/registry.hpp"

namespace ecbatch {

template <class R>
struct PlantedSuite {
  static constexpr const char* kName = "planted";
  using C = Curve<P256Parameters, typename R::Word>;
  using Int = typename C::Int;

  // Three leaks, and three faults for compute-sanitizer. The last four are on the GPU only.
  enum class Fault : u8 { kNone, kBranch, kAddress, kBank, kOverrun, kRace, kUninitialized };

  // A window of the scalar, as a table would be indexed by.
  EC_INLINE static u32 window(const Int& k, u32 i) { return k.limb(i / 3) >> i % 3 * 10 & 1023; }
  static constexpr u32 kWindows = 3 * Int::kLimbs;

  template <Fault kFault>
  static void multiply(R& run, const Batch& batch) {
    const typename C::Fp& fp = the_curve<C>().fp;
    const auto scalars = read_scalars(run, the_curve<C>(), batch.in[0]);
    const auto sink = run.template scratch<Int>();
    const u32 rows = run.rows();
    run.each(EC_STAGE(u32 row) { sink.put(row, stage<kFault>(fp, scalars, row, rows)); });
    Registry<R>::find("p256", "fpmul").operation(run, batch);
  }

  template <Fault kFault>
  EC_INLINE static Int stage(const typename C::Fp& fp, Scratch<Int> scalars, u32 row, u32 rows) {
    Int k = scalars.get(row);
    // One product less for a short scalar.
    if (kFault == Fault::kBranch && k.limb(Int::kLimbs - 1) != 0) k = fp.sqr({k}).value;
    if (kFault == Fault::kAddress) {
      Int sum{};
      EC_UNROLL for (u32 i = 0; i < kWindows; ++i) sum = sum + scalars.get(window(k, i) % rows);
      return sum;
    }
#ifdef __CUDA_ARCH__
    __shared__ u32 table[1024];
    volatile u32* const shared = table;
    if (kFault == Fault::kBank) {
      for (u32 i = threadIdx.x; i < 1024; i += blockDim.x) shared[i] = i;
      __syncthreads();
      // The 16 limbs of a point, from a table that is laid out without care for the banks.
      u32 sum = 0;
      EC_UNROLL for (u32 i = 0; i < 16 * kWindows; ++i) sum += shared[window(k, i / 16) ^ i % 16];
      return {{sum}};
    }
    if (kFault == Fault::kOverrun) k[0] = shared[(1 << 20) + row];
    if (kFault == Fault::kRace) {
      // The barrier between the two is missing.
      __syncthreads();
      table[threadIdx.x] = row;
      k[0] = table[threadIdx.x ^ 32];
      __syncthreads();
    }
    // Far into a workspace that has only just been allocated.
    if (kFault == Fault::kUninitialized) k = scalars.get(row, (1 << 20) / sizeof(Int) / rows);
#endif
    return k;
  }

  using InLanes = lanes::PlantedLoops<C>;

  template <auto kLoop>
  static void multiply_in_lanes(R& run, const Batch& batch) {
    if constexpr (HasLanes<R>) {
      const auto scalars = read_scalars(run, the_curve<C>(), batch.in[0]);
      const InLanes* loops = lanes::chosen<InLanes>();
      if (loops == nullptr) throw std::invalid_argument("the lanes are not in use");
      each_pack(0, run.rows(), [&](PackRows rows) { (loops->*kLoop)(rows.of(scalars)); });
    }
    Registry<R>::find("p256", "fpmul").operation(run, batch);
  }

  static OperationTable<R> operations() {
    return {
        {"none", multiply<Fault::kNone>},
        {"branch", multiply<Fault::kBranch>},
        {"address", multiply<Fault::kAddress>},
        {"bank", multiply<Fault::kBank>},
        {"overrun", multiply<Fault::kOverrun>},
        {"race", multiply<Fault::kRace>},
        {"uninitialized", multiply<Fault::kUninitialized>},
        {"none_in_lanes", multiply_in_lanes<&InLanes::none>},
        {"branch_in_lanes", multiply_in_lanes<&InLanes::branch>},
        {"address_in_lanes", multiply_in_lanes<&InLanes::address>},
        {"spill_in_lanes", multiply_in_lanes<&InLanes::spill>},
    };
  }
};

}  // namespace ecbatch
