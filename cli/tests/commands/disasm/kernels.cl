// Inlined calls two deep, a loop, and a function that stays a call.
static inline float square(float x) { return x * x; }

static inline float sum_of_squares(global const float *in, int count) {
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += square(in[i]);
    return sum;
}

__attribute__((noinline)) float halve(float x) { return x / 2; }

kernel void norm(global float *out, global const float *in, int count) {
    out[__builtin_amdgcn_workitem_id_x()] = halve(sum_of_squares(in, count));
}

kernel void fill(global int *out) { out[__builtin_amdgcn_workitem_id_x()] = 7; }
