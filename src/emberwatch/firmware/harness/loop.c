/* Meters the node's three tasks, on a board that does next to nothing: the listener up to its first
 * score, one look, and one alarm. */
#include "emberwatch_node.h"
#include "mps2.h"

#include <stdio.h>

enum { CHUNK = 256 };

static int16_t sound[EMBERWATCH_WINDOW_SAMPLES];
static uint8_t frame[EMBERWATCH_CAMERA_HEIGHT * EMBERWATCH_CAMERA_WIDTH];
static size_t taken, arrived;
static emberwatch_mail letters[3];
static bool unread[3];

uint32_t emberwatch_board_ms(void) { return 0; }

void emberwatch_board_wake(emberwatch_task task, const emberwatch_mail *mail) {
    letters[task] = *mail, unread[task] = true;
}

bool emberwatch_board_sleep(emberwatch_task task, uint32_t ms, emberwatch_mail *mail) {
    if (!unread[task]) {
        if (ms) arrived = CHUNK;
        return false;
    }
    *mail = letters[task], unread[task] = false;
    return true;
}

void emberwatch_board_microphone(bool on) {}

size_t emberwatch_board_samples(const int16_t **samples, size_t most) {
    size_t count = arrived < most ? arrived : most;
    *samples = sound + taken;
    taken += count, arrived -= count;
    return count;
}

const uint8_t *emberwatch_board_frame(void) { return frame; }
bool emberwatch_board_join(void) { return true; }
int emberwatch_board_data_rate(void) { return 0; }
emberwatch_outcome emberwatch_board_send(const uint8_t *payload, size_t size) { return EMBERWATCH_SENT; }
size_t emberwatch_board_receive(uint8_t *payload, size_t most) { return 0; }
void emberwatch_board_store(const void *record, size_t size) {}
size_t emberwatch_board_load(void *record, size_t most) { return 0; }
int emberwatch_board_battery(void) { return 100; }

int main(void) {
    if (!fread(sound, sizeof sound, 1, fopen("sound", "rb"))) return 1;
    if (!fread(frame, sizeof frame, 1, fopen("picture", "rb"))) return 1;

    emberwatch_listener_start();
    letters[EMBERWATCH_LOOKER].wants_score = true;
    meter_start();
    emberwatch_looker_run();
    meter_stop("looker");

    int score;
    do {
        meter_start();
        score = emberwatch_listener_run();
    } while (score == EMBERWATCH_NO_SCORE);
    meter_stop("listener");

    emberwatch_sender_start(EMBERWATCH_EU868, EMBERWATCH_NORMAL, 0);
    emberwatch_sender_run(); /* It joins. */
    emberwatch_mail alarm = {EMBERWATCH_NEWS, .news.report = {EMBERWATCH_ALARM, 1, 9000, 9000}};
    emberwatch_board_wake(EMBERWATCH_SENDER, &alarm);
    meter_start();
    emberwatch_sender_run();
    meter_stop("sender");
    return 0;
}
