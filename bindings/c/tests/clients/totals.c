/*
 * A client in C, built with AddressSanitizer, so that a record with a wrong size or a dead pointer stops it.
 *
 *     totals LISTING STREAM...
 *
 * Each line of LISTING is a code object's id, an address, a length and an instruction. The program prints the hits,
 * latency, stall and idle cycles of the streams, and then those of the traces that it cuts from their dispatches.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sqtt_rocprof.h"

_Static_assert(sizeof(sqtt_occupancy) == 32 && sizeof(sqtt_perf_event) == 24 && sizeof(sqtt_wave) == 64, "AMD's sizes");
_Static_assert(sizeof(sqtt_instruction) == 32 && sizeof(sqtt_event) == 40 && sizeof(sqtt_dispatch) == 80, "AMD's sizes");
_Static_assert(sizeof(sqtt_shader_data) == 24 && sizeof(sqtt_real_time) == 24, "AMD's sizes");
_Static_assert(sizeof(sqtt_other_simd) == 24 && sizeof(sqtt_version) == 24, "AMD's sizes");

enum { MOST_LINES = 1 << 14, LONGEST_TEXT = 256 };

typedef struct {
    sqtt_pc pc;
    uint64_t length;
    char text[LONGEST_TEXT];
} Line;

typedef struct {
    uint8_t *bytes;
    uint64_t size;
} Buffer;

typedef struct {
    char **paths; /* those that are still to be read, up to a null */
    Buffer current;
    int64_t waves, hits, latency, stall, idle, dispatches;
} Client;

static Line lines[MOST_LINES];
static size_t line_count;

static void require(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "totals: %s\n", what);
        exit(1);
    }
}

static void succeed(sqtt_status status) {
    require(status == SQTT_SUCCESS, rocprof_trace_decoder_get_status_string(status));
}

static void read_listing(const char *path) {
    FILE *file = fopen(path, "r");
    require(file != NULL, path);
    for (Line *line = lines; line < lines + MOST_LINES; line++, line_count++) {
        const char *format = "%" SCNu64 " %" SCNu64 " %" SCNu64 " %255[^\n]";
        if (fscanf(file, format, &line->pc.code_object_id, &line->pc.address, &line->length, line->text) != 4) break;
    }
    require(feof(file), "the listing was not read to its end");
    fclose(file);
}

/* The buffer has exactly the file's size, so that a copy from past its end is caught. */
static Buffer read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    require(file != NULL && fseek(file, 0, SEEK_END) == 0, path);
    Buffer buffer = {NULL, (uint64_t)ftell(file)};
    buffer.bytes = malloc(buffer.size);
    rewind(file);
    require(fread(buffer.bytes, 1, buffer.size, file) == buffer.size, path);
    fclose(file);
    return buffer;
}

static uint64_t give_stream(uint8_t **bytes, uint64_t *size, void *user) {
    Client *client = user;
    free(client->current.bytes);
    client->current = *client->paths ? read_file(*client->paths++) : (Buffer){NULL, 0};
    *bytes = client->current.bytes;
    return *size = client->current.size;
}

static sqtt_status give_instruction(char *text, uint64_t *length, uint64_t *size, sqtt_pc pc, void *user) {
    (void)user;
    for (const Line *line = lines; line < lines + line_count; line++) {
        if (line->pc.address != pc.address || line->pc.code_object_id != pc.code_object_id) continue;
        uint64_t room = *size;
        *size = strlen(line->text);
        *length = line->length;
        if (*size > room) return SQTT_OUT_OF_RESOURCES;
        memcpy(text, line->text, *size);
        return SQTT_SUCCESS;
    }
    return SQTT_INVALID_ARGUMENT;
}

static void add_wave(Client *client, const sqtt_wave *wave) {
    int64_t life = 0;
    for (uint64_t i = 0; i < wave->state_count; i++) life += wave->states[i].cycles;
    require(wave->size == sizeof *wave && life == wave->end - wave->begin, "a wave's states do not add up to its life");

    int64_t busy_until = wave->begin;
    for (uint64_t i = 0; i < wave->instruction_count; i++) {
        const sqtt_instruction *instruction = &wave->instructions[i];
        require(instruction->pc.code_object_id != 0, "an instruction has no address");
        client->hits++;
        client->latency += instruction->duration;
        client->stall += instruction->stall;
        if (instruction->time > busy_until) client->idle += instruction->time - busy_until;
        if (instruction->time + instruction->duration > busy_until) busy_until = instruction->time + instruction->duration;
    }
}

static sqtt_status take_records(sqtt_record_type type, void *records, uint64_t count, void *user) {
    Client *client = user;
    if (type == SQTT_RECORD_WAVE) add_wave(client, records);
    if (type == SQTT_RECORD_DISPATCH) client->dispatches++;
    if (type == SQTT_RECORD_OCCUPANCY) {
        for (uint64_t i = 0; i < count; i++) client->waves += ((const sqtt_occupancy *)records)[i].is_start;
    }
    return SQTT_SUCCESS;
}

static sqtt_status note_dispatch(sqtt_record_type type, void *records, uint64_t count, void *user) {
    (void)count;
    if (type == SQTT_RECORD_DISPATCH) *(uint64_t *)user = ((const sqtt_dispatch *)records)->byte_offset;
    return SQTT_SUCCESS;
}

/* Cuts from the stream's last dispatch to its end, and parses the cut. */
static void cut_and_parse(const char *path, Client *client) {
    Buffer stream = read_file(path);
    sqtt_handle handle;
    succeed(rocprof_trace_decoder_create_handle(&handle));
    uint64_t begin = 0;
    succeed(rocprof_trace_decoder_quick_scan(handle, 0, stream.bytes, stream.size, note_dispatch, &begin));
    require(begin != 0, "a stream has no dispatch");

    Buffer cut = {NULL, 1};
    sqtt_status status = SQTT_OUT_OF_RESOURCES;
    for (int attempt = 0; attempt < 2 && status == SQTT_OUT_OF_RESOURCES; attempt++) {
        cut.bytes = realloc(cut.bytes, cut.size);
        status = rocprof_trace_decoder_build_standalone(handle, 0, stream.bytes, stream.size, begin, stream.size,
                                                        cut.bytes, &cut.size);
    }
    succeed(status);
    free(stream.bytes);

    succeed(rocprof_trace_decoder_set_isa_callback(handle, give_instruction, NULL));
    succeed(rocprof_trace_decoder_parse(handle, cut.bytes, cut.size, take_records, client));
    succeed(rocprof_trace_decoder_destroy_handle(handle));
    free(cut.bytes);
}

static void print(const Client *client) {
    printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", client->hits, client->latency,
           client->stall, client->idle, client->waves, client->dispatches);
}

int main(int count, char **arguments) {
    require(count > 2, "usage: totals LISTING STREAM...");
    read_listing(arguments[1]);

    Client whole = {.paths = arguments + 2};
    succeed(rocprof_trace_decoder_parse_data(give_stream, take_records, give_instruction, &whole));
    print(&whole);

    Client cuts = {0};
    for (int i = 2; i < count; i++) cut_and_parse(arguments[i], &cuts);
    print(&cuts);
    return 0;
}
