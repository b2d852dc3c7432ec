/*
 * libsqtt_rocprof: the interface of AMD's librocprof-trace-decoder.so, releases 0.1 and 0.2.
 *
 * The functions have AMD's names, and the records AMD's layouts, so a program that was built against AMD's headers needs
 * no change. This header is for programs that do not have them. Do not include both.
 *
 * Times are in shader cycles. Every callback runs on the calling thread, before the call returns, and may call any of
 * these functions. It must not throw or longjmp. Any function may be called from several threads at once, on one handle
 * too. A null pointer or a handle that is not open gives SQTT_INVALID_ARGUMENT.
 */
#ifndef SQTT_ROCPROF_H
#define SQTT_ROCPROF_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef uint32_t sqtt_status;
enum {
    SQTT_SUCCESS = 0,
    SQTT_ERROR = 1,               /* a fault of this library */
    SQTT_OUT_OF_RESOURCES = 2,    /* a buffer is too small, or the chunk before did not come */
    SQTT_INVALID_ARGUMENT = 3,    /* a pointer, a handle, a range or a code object is not valid */
    SQTT_INVALID_SHADER_DATA = 4, /* the data is no trace, or a damaged one */
    SQTT_NOT_IMPLEMENTED = 5      /* a parse has no source of code */
};

/* Records. They, and all that they point to, live only during the callback. */

typedef uint32_t sqtt_record_type;
enum {
    SQTT_RECORD_GFXIP = 0,        /* the pointer is the value, such as 12, and the count is 0 */
    SQTT_RECORD_OCCUPANCY = 1,    /* sqtt_occupancy */
    SQTT_RECORD_PERF_EVENT = 2,   /* sqtt_perf_event */
    SQTT_RECORD_WAVE = 3,         /* one sqtt_wave */
    SQTT_RECORD_INFO = 4,         /* one sqtt_info */
    SQTT_RECORD_EVENT = 5,        /* one sqtt_event */
    SQTT_RECORD_SHADER_DATA = 6,  /* sqtt_shader_data */
    SQTT_RECORD_REAL_TIME = 7,    /* sqtt_real_time */
    SQTT_RECORD_RT_FREQUENCY = 8, /* one uint64_t, in Hz */
    SQTT_RECORD_OTHER_SIMD = 9,   /* sqtt_other_simd */
    SQTT_RECORD_DISPATCH = 10     /* one sqtt_dispatch */
};

typedef uint32_t sqtt_info;
enum {
    SQTT_INFO_DATA_LOST = 1,         /* the hardware dropped tokens */
    SQTT_INFO_STITCH_INCOMPLETE = 2, /* some instructions of the next wave have no address */
    SQTT_INFO_WAVE_INCOMPLETE = 3    /* the next wave has no end */
};

/* An ELF address in a code object or, with id 0, an absolute address. Both are 0 if it is not known. */
typedef struct {
    uint64_t address;
    uint64_t code_object_id;
} sqtt_pc;

/* A wave starts or ends, anywhere in the shader engine. In every record, `cu` is `array << 7 | wgp` from gfx10 on. */
typedef struct {
    sqtt_pc entry;
    uint64_t time;
    uint8_t reserved;
    uint8_t cu;
    uint8_t simd;
    uint8_t slot;
    uint32_t is_start : 1; /* the fields below are 0 in an end */
    uint32_t me : 3;
    uint32_t pipe : 4;
    uint32_t is_extended : 1; /* the start token has the form that names a workgroup */
    uint32_t workgroup : 7;
    uint32_t cluster : 5;
    uint32_t unused : 11;
} sqtt_occupancy;

/* A sample of four performance counters. */
typedef struct {
    int64_t time;
    uint16_t counters[4];
    uint8_t cu;
    uint8_t bank; /* which four */
} sqtt_perf_event;

enum { SQTT_STATE_IDLE = 1, SQTT_STATE_EXECUTING = 2, SQTT_STATE_WAITING = 3, SQTT_STATE_STALLED = 4 };

typedef struct {
    int32_t state;
    int32_t cycles;
} sqtt_wave_state;

enum {
    SQTT_CLASS_SMEM = 1,
    SQTT_CLASS_SALU = 2,
    SQTT_CLASS_VMEM = 3,
    SQTT_CLASS_FLAT = 4,
    SQTT_CLASS_LDS = 5,
    SQTT_CLASS_VALU = 6,
    SQTT_CLASS_JUMP = 7, /* a branch that was taken */
    SQTT_CLASS_NEXT = 8, /* one that was not */
    SQTT_CLASS_IMMEDIATE = 9,
    SQTT_CLASS_TRAP = 10,
    SQTT_CLASS_MESSAGE = 11,
    SQTT_CLASS_BVH = 12
};

/* One run of one instruction. It issued at `time + stall`. A value too large for its field is the largest that fits. */
typedef struct {
    uint32_t instruction_class : 8;
    uint32_t stall : 24;
    int32_t duration; /* with the stall */
    int64_t time;
    sqtt_pc pc;
} sqtt_instruction;

/* A wave of the traced unit. */
typedef struct {
    uint8_t cu;
    uint8_t simd;
    uint8_t slot;
    uint8_t context_switches;
    uint8_t dispatcher; /* me << 4 | pipe */
    uint8_t workgroup;
    uint8_t cluster;
    uint8_t reserved;
    uint64_t size; /* of this record */
    int64_t begin;
    int64_t end;
    uint64_t state_count;
    uint64_t instruction_count;
    sqtt_wave_state *states;
    sqtt_instruction *instructions;
} sqtt_wave;

enum {
    SQTT_EVENT_CS_PARTIAL_FLUSH = 1,
    SQTT_EVENT_BOTTOM_OF_PIPE = 2,
    SQTT_EVENT_SAVE_CONTEXT = 3,
    SQTT_EVENT_CACHE_FLUSH = 5,
    SQTT_EVENT_PACKET_LOSS = 6,
    SQTT_EVENT_CODE_OBJECT_LOAD = 7, /* the payload is the id */
    SQTT_EVENT_CODE_OBJECT_UNLOAD = 8,
    SQTT_EVENT_STALL_BEGIN = 9, /* tracing holds up the GPU */
    SQTT_EVENT_STALL_END = 10,
    SQTT_EVENT_TRACE_FLUSH = 11,
    SQTT_EVENT_THROTTLE_BEGIN = 12,
    SQTT_EVENT_THROTTLE_END = 13,
    SQTT_EVENT_CACHE_RINSE = 16,
    SQTT_EVENT_COUNTER_SAMPLE = 17
};
enum { SQTT_EVENT_IS_PER_PIPE = 1, SQTT_EVENT_IS_AT_BOTTOM_OF_PIPE = 2 };

typedef struct {
    uint64_t size; /* of this record */
    int64_t time;  /* 0 in a quick scan */
    uint32_t type;
    uint8_t me;
    uint8_t pipe;
    uint16_t flags;
    uint64_t payload;
    uint64_t byte_offset; /* of the byte in which its token starts, in the stream or the chunk */
} sqtt_event;

enum { SQTT_SHADER_DATA_IS_SHORT = 1, SQTT_SHADER_DATA_IS_FROM_TRAP_HANDLER = 2 };

/* A value from `s_ttracedata` or `s_ttracedata_imm`. */
typedef struct {
    int64_t time;
    uint64_t value;
    uint8_t cu;
    uint8_t simd;
    uint8_t slot;
    uint8_t flags;
    uint32_t reserved;
} sqtt_shader_data;

/* Both clocks at one moment. */
typedef struct {
    int64_t shader_clock;
    uint64_t real_time_clock;
    uint64_t reserved;
} sqtt_real_time;

/* A memory instruction of the traced SIMD's neighbour. */
typedef struct {
    uint64_t size; /* of this record */
    int64_t time;
    uint16_t cycles;
    uint8_t cu;
    uint8_t instruction_class;
} sqtt_other_simd;

enum {
    SQTT_DISPATCH_INVALIDATES_SCALAR_CACHE = 1,
    SQTT_DISPATCH_INVALIDATES_VECTOR_CACHE = 2,
    SQTT_DISPATCH_IS_RESTORE = 4,
    SQTT_DISPATCH_HAS_SCRATCH = 8
};

typedef struct {
    uint64_t size; /* of this record */
    int64_t time;  /* 0 in a quick scan */
    uint8_t me;
    uint8_t pipe;
    uint16_t user_sgprs;
    int32_t flags;
    uint32_t vgprs;
    uint32_t sgprs;
    uint32_t lds_bytes;
    uint32_t workgroup_size[3];
    uint64_t packet_address;
    uint64_t byte_offset; /* as in sqtt_event */
    sqtt_pc entry;
} sqtt_dispatch;

/* Callbacks */

/* Takes `count` records. Any status but SQTT_SUCCESS ends the call, which returns it. */
typedef sqtt_status (*sqtt_trace_callback)(sqtt_record_type type, void *records, uint64_t count, void *user);

/*
 * Points `*buffer` at the client's next whole stream, and sets `*size`. The bytes must stay until the next call.
 * Returning 0, or giving a null or empty buffer, says that there are no more.
 */
typedef uint64_t (*sqtt_data_callback)(uint8_t **buffer, uint64_t *size, void *user);

/*
 * Writes LLVM's text of the instruction at `pc`, without a terminator. On entry `*size` is the room in `text`.
 *   SQTT_SUCCESS           `*size` is the text's length, and `*length` the instruction's bytes.
 *   SQTT_OUT_OF_RESOURCES  `*size` is the room that is needed. The callback is called once more.
 *   anything else          There is no code at `pc`.
 */
typedef sqtt_status (*sqtt_isa_callback)(char *text, uint64_t *length, uint64_t *size, sqtt_pc pc, void *user);

/* Takes one token's time, kind and fields. */
typedef void (*sqtt_debug_callback)(int64_t time, const char *kind, const char *fields, void *user);

/* Functions without a handle */

/* Sends every record of each stream, and all of one stream's before it asks for the next. */
sqtt_status rocprof_trace_decoder_parse_data(sqtt_data_callback data, sqtt_trace_callback trace, sqtt_isa_callback isa,
                                             void *user);

sqtt_status rocprof_trace_decoder_dump_data(const char *data, uint64_t size, sqtt_debug_callback callback, void *user);

/* These give static text, and never null. */
const char *rocprof_trace_decoder_get_info_string(sqtt_info info);
const char *rocprof_trace_decoder_get_status_string(sqtt_status status);

/* The release of AMD's interface that this library has. */
typedef struct {
    uint64_t size; /* of this record */
    uint32_t major;
    uint32_t minor;
    uint32_t patch;
} sqtt_version;

sqtt_status rocprof_trace_decoder_get_version(sqtt_version *version);

/* Functions with a handle */

/* 0 is never valid, and no number is given out twice. */
typedef struct {
    uint64_t number;
} sqtt_handle;

sqtt_status rocprof_trace_decoder_create_handle(sqtt_handle *handle);
sqtt_status rocprof_trace_decoder_destroy_handle(sqtt_handle handle);

/* While they are set, these take the place of the loaded code objects and of a parse's `data`. Null clears them. */
sqtt_status rocprof_trace_decoder_set_isa_callback(sqtt_handle handle, sqtt_isa_callback callback, void *user);
sqtt_status rocprof_trace_decoder_set_se_data_callback(sqtt_handle handle, sqtt_data_callback callback, void *user);

/* Copies the code object that the GPU had at `address`. It takes the place of any other with the same id. */
sqtt_status rocprof_trace_decoder_codeobj_load(sqtt_handle handle, uint64_t id, uint64_t address, uint64_t size,
                                               const void *elf, uint64_t elf_size);
sqtt_status rocprof_trace_decoder_codeobj_unload(sqtt_handle handle, uint64_t id);

/* Sends every record of one stream. The handle needs an ISA callback or a code object. */
sqtt_status rocprof_trace_decoder_parse(sqtt_handle handle, const void *data, uint64_t size,
                                        sqtt_trace_callback callback, void *user);

/*
 * Sends the dispatches and the pipeline events of one chunk of a stream. Chunk 0 starts with the header, and every chunk
 * starts on a token. Chunks may be scanned at the same time; each then waits for the one before it. A size of 0 succeeds.
 */
sqtt_status rocprof_trace_decoder_quick_scan(sqtt_handle handle, uint64_t chunk, const void *data, uint64_t size,
                                             sqtt_trace_callback callback, void *user);

/*
 * Writes bytes `begin` to `end` of one chunk as a trace that decodes by itself. Each is a record's `byte_offset`, the
 * start of another token, or the chunk's size, and they are more than 8 apart. The chunk before must have been scanned.
 * `*out_size` is the room in `out`, and becomes the trace's size. With too little room, SQTT_OUT_OF_RESOURCES is returned.
 */
sqtt_status rocprof_trace_decoder_build_standalone(sqtt_handle handle, uint64_t chunk, const void *data, uint64_t size,
                                                   uint64_t begin, uint64_t end, void *out, uint64_t *out_size);

#ifdef __cplusplus
}
#endif

#endif
