// Kernels that make a compiler use every family of instructions. They are disassembled, and never run.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define ITEM __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()

#define FLOAT_KERNEL(type)                                                                          \
    kernel void floats_##type(global type *data, constant type *table, type scale, int count) {     \
        type sum = data[ITEM];                                                                      \
        for (int step = 0; step < count; step++) {                                                  \
            type next = data[ITEM + 64 * step] * (type)1.75f + table[step];                         \
            sum = __builtin_elementwise_fma(-sum, __builtin_elementwise_abs(next), scale);          \
            sum = __builtin_elementwise_maxnum(sum / next, __builtin_elementwise_floor(next));      \
            sum = sum < scale ? __builtin_elementwise_sqrt(sum) : sum * (type)0.5f - (type)4.0f;    \
        }                                                                                           \
        data[GROUP] = sum;                                                                          \
    }

#define INTEGER_KERNEL(type)                                                                        \
    kernel void integers_##type(global type *data, type scale, type mask) {                         \
        type left = data[ITEM], right = data[ITEM + 300];                                           \
        type mixed = (left * right + scale) ^ (left >> (type)3 & mask) | right << (left & (type)7); \
        data[ITEM] = __builtin_elementwise_min(mixed / right, left % scale);                        \
        data[GROUP + 100000] = __builtin_elementwise_add_sat(mixed, (type)(scale * mask));          \
    }

FLOAT_KERNEL(half)
FLOAT_KERNEL(half2)
FLOAT_KERNEL(float)
FLOAT_KERNEL(float2)
FLOAT_KERNEL(double)
INTEGER_KERNEL(uchar4)
INTEGER_KERNEL(short)
INTEGER_KERNEL(ushort2)
INTEGER_KERNEL(int)
INTEGER_KERNEL(ulong)

__attribute__((noinline)) float through_a_pointer(float *anywhere, int index) {
    float spilled[40];
    for (int each = 0; each < 40; each++) spilled[each] = anywhere[each * index];
    return spilled[index] + __builtin_amdgcn_sinf(anywhere[1]);
}

kernel void memory(global float *data, global atomic_int *count, global atomic_long *total, int index) {
    local float tile[512];
    local atomic_int arrived;
    tile[ITEM] = __builtin_nontemporal_load(data + ITEM);
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
    int turn = __opencl_atomic_fetch_add(&arrived, 1, memory_order_relaxed, memory_scope_work_group);
    turn += __opencl_atomic_fetch_max(count, turn, memory_order_seq_cst, memory_scope_device);
    __opencl_atomic_fetch_xor(total, turn, memory_order_release, memory_scope_all_svm_devices);
    float near = tile[turn] + tile[turn + 17];
    data[ITEM] = through_a_pointer(index ? (float *)tile : (float *)data, turn) + (double)near * index;
}

kernel void lanes(global int *data) {
    int value = data[ITEM];
    value += __builtin_amdgcn_update_dpp(0, value, 0x111, 15, 15, true);
    value ^= __builtin_amdgcn_update_dpp(value, value, 0x1b, 3, 12, false);
    value += __builtin_amdgcn_ds_swizzle(value, 0x041f) + __builtin_amdgcn_ds_bpermute(4 * ITEM, value);
    value += __builtin_amdgcn_readlane(value, 5) + __builtin_amdgcn_s_getreg(0x1801);
    __builtin_amdgcn_s_setprio(2);
    __builtin_amdgcn_s_sleep(3);
    __builtin_amdgcn_s_sendmsg(1, 0);
    data[ITEM] = value + __builtin_popcount(value) + __builtin_amdgcn_mbcnt_lo(-1, 0);
}

#if __has_builtin(__builtin_amdgcn_mfma_f32_16x16x16f16)
kernel void matrix(global float4 *sums, global half4 *factors) {
    sums[ITEM] = __builtin_amdgcn_mfma_f32_16x16x16f16(factors[ITEM], factors[ITEM + 64], sums[ITEM], 1, 1, 2);
}
#endif

#if defined(__gfx950__)
kernel void scaled_matrix(global float4 *sums, global int8 *factors, int scale) {
    sums[ITEM] = __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(
        factors[ITEM], factors[ITEM + 64], sums[ITEM], 2, 4, 1, ITEM, 2, scale);
}
#elif defined(__GFX11__)
kernel void matrix(global float8 *sums, global half16 *factors) {
    sums[ITEM] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(factors[ITEM], factors[ITEM + 64], sums[ITEM]);
}
#elif defined(__gfx1250__) || defined(__gfx1251__)
kernel void scaled_matrix(global float8 *sums, global int16 *factors, int scale) {
    sums[ITEM] = __builtin_amdgcn_wmma_scale_f32_16x16x128_f8f6f4(
        1, factors[ITEM], 2, factors[ITEM + 64], 0, sums[ITEM], 1, 0, ITEM, 0, 0, scale, true, false);
}
#elif defined(__GFX12__)
kernel void matrix(global float8 *sums, global half8 *factors) {
    sums[ITEM] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(factors[ITEM], factors[ITEM + 64], sums[ITEM]);
}
#endif

// OpenCL has no words for graphics instructions, so these name LLVM's intrinsics.
#if !defined(__gfx908__) && !defined(__gfx90a__) && !defined(__gfx942__) && !defined(__gfx950__) && \
    !defined(__gfx9_4_generic__) && !defined(__gfx1250__) && !defined(__gfx1251__)
float4 sample(int, float, float, int8, int4, bool, int, int) __asm("llvm.amdgcn.image.sample.2d");
float4 gather(int, float, float, float, int8, int4, bool, int, int) __asm("llvm.amdgcn.image.gather4.l.2d");
float2 sample_sloped(int, float, float, float, float, float, float, float, float, float, int8, int4, bool, int, int)
    __asm("llvm.amdgcn.image.sample.d.3d");
half4 load_texel(int, short, short, short, int8, int, int) __asm("llvm.amdgcn.image.load.2darray");
void store_texel(float4, int, int, int, int8, int, int) __asm("llvm.amdgcn.image.store.2d");
int swap_texel(int, int, int, int, int8, int, int) __asm("llvm.amdgcn.image.atomic.cmpswap.2d");
float4 load_typed(int4, int, int, int, int, int) __asm("llvm.amdgcn.struct.tbuffer.load");
void store_raw(float2, int4, int, int, int) __asm("llvm.amdgcn.raw.buffer.store");
void export(int, int, float, float, float, float, bool, bool) __asm("llvm.amdgcn.exp");
float load_parameter(int, int, int) __asm("llvm.amdgcn.lds.param.load");
float interpolate(float, float, float) __asm("llvm.amdgcn.interp.inreg.p10");

kernel void graphics(global float4 *data, int8 image, int4 sampler, int4 buffer, int primitive) {
    float4 at = data[ITEM];
#if defined(__GFX9__) || defined(__GFX10__)
    at.x = __builtin_amdgcn_interp_p2(__builtin_amdgcn_interp_p1(at.x, 1, 2, primitive), at.y, 1, 2, primitive);
#else
    at.x = interpolate(load_parameter(1, 2, primitive), at.x, at.y);
#endif
    float4 colour = sample(15, at.z, at.x, image, sampler, false, 0, 0);
    colour += gather(2, at.y, at.x, colour.x, image, sampler, false, 0, 0);
    colour.xy += sample_sloped(5, at.w, at.x, colour.z, at.y, colour.w, at.z, colour.x, 1, 2, image, sampler, true, 0, 0);
    colour.z += load_texel(15, ITEM, GROUP, 3, image, 0, 1).w + swap_texel(1, 2, ITEM, GROUP, image, 0, 0);
    colour += load_typed(buffer, ITEM, 20, 0, 22, 0);
    store_texel(colour, 15, GROUP, ITEM, image, 0, 0);
    store_raw(colour.xy, buffer, 4 * ITEM + 8, 0, 0);
    export(0, 7, colour.x, colour.y, colour.z, colour.w, true, true);
}
#endif
