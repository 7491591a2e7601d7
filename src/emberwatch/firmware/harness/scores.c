/* Scores what `agreement.py` wrote, through the public functions; then again layer by layer. */
#include "emberwatch.h"
#include "emberwatch_network.h"
#include "mps2.h"

#include <stdio.h>

static FILE *results;

static void trace(const emberwatch_network *network, int8_t score) {
    fwrite(&score, 1, 1, results);
    fwrite(network->input, 1, network->input_size, results);
    for (size_t i = 0; i < network->layer_count; i++) {
        const emberwatch_layer *layer = &network->layers[i];
        meter_start();
        layer->run();
        meter_stop("layer");
        fwrite(layer->output, 1, layer->output_size, results);
    }
}

/* Each recording is its number of steps, the number of samples to push at once, and samples. */
static void listen(FILE *file) {
    static int16_t step[EMBERWATCH_STEP_SAMPLES];
    struct { uint32_t steps, chunk; } recording;
    while (fread(&recording, sizeof recording, 1, file)) {
        emberwatch_sound_reset();
        while (recording.steps-- && fread(step, sizeof step, 1, file)) {
            meter_start();
            for (size_t left = EMBERWATCH_STEP_SAMPLES, count; left; left -= count) {
                count = left < recording.chunk ? left : recording.chunk;
                emberwatch_sound_push(step + EMBERWATCH_STEP_SAMPLES - left, count);
            }
            if (!emberwatch_sound_ready()) continue;
            meter_stop("intake");
            meter_start();
            int8_t score = emberwatch_sound_score();
            meter_stop("score");
            emberwatch_sound_prepare();
            trace(&emberwatch_sound_network, score);
        }
    }
}

static void look(FILE *file) {
    static uint8_t frame[EMBERWATCH_CAMERA_HEIGHT * EMBERWATCH_CAMERA_WIDTH];
    static uint8_t pixels[EMBERWATCH_SIDE * EMBERWATCH_SIDE];
    while (fread(frame, sizeof frame, 1, file)) {
        meter_start();
        emberwatch_picture_resize(frame, pixels);
        meter_stop("intake");
        meter_start();
        int8_t score = emberwatch_picture_score(pixels);
        meter_stop("score");
        emberwatch_picture_prepare(pixels);
        trace(&emberwatch_picture_network, score);
    }
}

int main(void) {
    results = fopen("results", "wb");
    FILE *sound = fopen("sound", "rb"), *picture = fopen("picture", "rb");
    if (sound) listen(sound);
    if (picture) look(picture);
    return fclose(results);
}
