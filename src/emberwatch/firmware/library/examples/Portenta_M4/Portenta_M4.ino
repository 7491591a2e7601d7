// The listener, for the M4 core of a Portenta H7 with a Vision Shield.
// This sketch has not been built with Arduino's core, nor run on a board: see docs/firmware.md.

#include <PDM.h>
#include <emberwatch_portenta.h>

const bool SHOW_STEPS = true;  // Turn it off in the field: it wakes the M7 at every step.
const int GAIN_DB = 24;

const uint32_t RING = 8192;  // Half a second, to ride out the network's work.
int16_t ring[RING];
volatile uint32_t written, taken, lost;
volatile int32_t peak;
uint32_t lent;

// In an interrupt.
void on_samples() {
    int16_t chunk[256];
    while (int count = PDM.read(chunk, sizeof chunk) / 2) {
        if (written - taken + count > RING) {
            lost += count;
            continue;
        }
        for (int i = 0; i < count; i++) {
            ring[(written + i) % RING] = chunk[i];
            if (SHOW_STEPS && chunk[i] > peak) peak = chunk[i];
        }
        written += count;
    }
}

void emberwatch_board_microphone(bool on) {
    // If it fails to start, no samples come, and the node reports that.
    if (on) PDM.begin(1, EMBERWATCH_SAMPLE_RATE);
    else PDM.end(), taken = written, lent = 0;
}

size_t emberwatch_board_samples(const int16_t **samples, size_t most) {
    taken += lent;
    uint32_t start = taken % RING;
    lent = written - taken;
    if (lent > RING - start) lent = RING - start;
    if (lent > most) lent = most;
    *samples = ring + start;
    return lent;
}

void on_mail(const emberwatch_mail &) {}

void setup() {
    RPC.attach(deliver);
    RPC.begin();
    PDM.onReceive(on_samples);
    PDM.setGain(GAIN_DB);
    emberwatch_listener_start();
}

void loop() {
    Step step = {emberwatch_listener_run(), peak, (int32_t)lost};
    peak = 0;
    if (SHOW_STEPS) RPC.write((const uint8_t *)&step, sizeof step);
}
