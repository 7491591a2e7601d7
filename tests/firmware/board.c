/* A board for QEMU whose sensors, flash and radio are files. The listener's sleep moves the clock,
 * and runs the other two tasks when they are due, as the other core would. */
#include "emberwatch_node.h"

#include <stdio.h>

enum { CHUNK = 256, SAMPLES_PER_MS = EMBERWATCH_SAMPLE_RATE / 1000, QUEUE = 8 };
enum { LOOK_MS = 900, JOIN_MS = 8000, WINDOWS_MS = 7000 };

static FILE *sound, *frames; /* One frame a second. */
static int seconds, to_lose;
static uint32_t now_ms, heard_ms, radio_ms; /* The sender's clock runs ahead while it is busy. */
static uint32_t sender_due_ms;
static bool in_sender, lost;
static struct {
    emberwatch_mail mail[QUEUE];
    unsigned first, end;
} queues[3];

static bool has_mail(emberwatch_task task) { return queues[task].first != queues[task].end; }

static size_t read_file(const char *name, void *bytes, size_t most) {
    FILE *file = fopen(name, "rb");
    size_t size = file ? fread(bytes, 1, most, file) : 0;
    if (file) fclose(file);
    return size;
}

uint32_t emberwatch_board_ms(void) { return in_sender ? radio_ms : now_ms; }

void emberwatch_board_wake(emberwatch_task task, const emberwatch_mail *mail) {
    queues[task].mail[queues[task].end++ % QUEUE] = *mail;
    const emberwatch_report *r = &mail->news.report;
    if (task == EMBERWATCH_SENDER && r->kind)
        printf("report %ld %d %d %d\n", (long)mail->time_s, r->kind, r->sound, r->picture);
}

static void run_other_core(void) {
    if (has_mail(EMBERWATCH_LOOKER) && now_ms % 1000 >= LOOK_MS) emberwatch_looker_run();
    if (now_ms >= radio_ms && (has_mail(EMBERWATCH_SENDER) || now_ms >= sender_due_ms)) {
        radio_ms = now_ms, in_sender = true;
        emberwatch_sender_run();
        in_sender = false;
    }
}

bool emberwatch_board_sleep(emberwatch_task task, uint32_t ms, emberwatch_mail *mail) {
    if (task == EMBERWATCH_SENDER) sender_due_ms = radio_ms + ms;
    if (task == EMBERWATCH_LISTENER && ms) now_ms += CHUNK / SAMPLES_PER_MS, run_other_core();
    if (!has_mail(task)) return false;
    *mail = queues[task].mail[queues[task].first++ % QUEUE];
    return true;
}

void emberwatch_board_microphone(bool on) {
    heard_ms = now_ms;
    if (on && sound) fseek(sound, 2L * SAMPLES_PER_MS * now_ms, SEEK_SET);
}

size_t emberwatch_board_samples(const int16_t **samples, size_t most) {
    static int16_t chunk[CHUNK];
    size_t count = (now_ms - heard_ms) * SAMPLES_PER_MS;
    count = count < most ? count : most, count = count < CHUNK ? count : CHUNK;
    heard_ms += count / SAMPLES_PER_MS;
    *samples = chunk;
    return sound ? fread(chunk, sizeof *chunk, count, sound) : 0;
}

const uint8_t *emberwatch_board_frame(void) {
    static uint8_t frame[EMBERWATCH_CAMERA_HEIGHT * EMBERWATCH_CAMERA_WIDTH];
    if (!frames || fseek(frames, now_ms / 1000 * sizeof frame, SEEK_SET)) return NULL;
    return fread(frame, sizeof frame, 1, frames) ? frame : NULL;
}

bool emberwatch_board_join(void) { return radio_ms += JOIN_MS, true; }

int emberwatch_board_data_rate(void) { return 5; }

emberwatch_outcome emberwatch_board_send(const uint8_t *payload, size_t size) {
    lost = to_lose-- > 0;
    printf("%s %lu ", lost ? "lost" : "heard", (unsigned long)radio_ms / 1000);
    while (size--) printf("%02x", *payload++);
    puts("");
    return EMBERWATCH_SENT;
}

size_t emberwatch_board_receive(uint8_t *payload, size_t most) {
    radio_ms += WINDOWS_MS;
    return lost ? 0 : read_file("downlink", payload, most);
}

void emberwatch_board_store(const void *record, size_t size) {
    FILE *file = fopen("flash", "wb");
    fwrite(record, size, 1, file);
    fclose(file);
}

size_t emberwatch_board_load(void *record, size_t most) { return read_file("flash", record, most); }

int emberwatch_board_battery(void) { return 80; }

/* The power is cut after `seconds`. */
int main(void) {
    if (fscanf(fopen("script", "r"), "%d %d", &seconds, &to_lose) != 2) return 1;
    sound = fopen("sound", "rb"), frames = fopen("frames", "rb");
    emberwatch_sender_start(EMBERWATCH_EU868, EMBERWATCH_NORMAL, 0x1234567);
    emberwatch_listener_start();
    while (now_ms < 1000u * seconds) emberwatch_listener_run();
    return 0;
}
