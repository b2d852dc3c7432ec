// Multiplies two square matrices, a tile at a time. It needs no device library.

#define TILE 16
#define FENCE(order) __builtin_amdgcn_fence(order, "workgroup", "local")
#define BARRIER() (FENCE(__ATOMIC_RELEASE), __builtin_amdgcn_s_barrier(), FENCE(__ATOMIC_ACQUIRE))

kernel void matmul(global const float *a, global const float *b, global float *c, unsigned n) {
    local float a_tile[TILE][TILE];
    local float b_tile[TILE][TILE];
    unsigned x = __builtin_amdgcn_workitem_id_x();
    unsigned y = __builtin_amdgcn_workitem_id_y();
    unsigned column = __builtin_amdgcn_workgroup_id_x() * TILE + x;
    unsigned row = __builtin_amdgcn_workgroup_id_y() * TILE + y;

    float sum = 0;
    for (unsigned start = 0; start < n; start += TILE) {
        float from_a = a[row * n + start + x];
        float from_b = b[(start + y) * n + column];
        a_tile[y][x] = from_a;
        b_tile[y][x] = from_b;
        BARRIER();
        for (unsigned k = 0; k < TILE; k++) {
            sum += a_tile[y][k] * b_tile[k][x];
        }
        BARRIER();
    }
    c[row * n + column] = sum;
}
