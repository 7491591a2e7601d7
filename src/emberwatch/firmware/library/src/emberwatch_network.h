/* What the generated networks look like from inside the library. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    void (*run)(void);
    const int8_t *output; /* Later layers reuse this memory. */
    size_t output_size;
} emberwatch_layer;

typedef struct {
    int8_t *input;
    size_t input_size;
    const emberwatch_layer *layers;
    size_t layer_count;
    const int8_t *score;
} emberwatch_network;

extern const emberwatch_network emberwatch_sound_network, emberwatch_picture_network;

/* These fill a network's input, which running it destroys. */
void emberwatch_sound_prepare(void);
void emberwatch_picture_prepare(const uint8_t *pixels);

static inline int8_t emberwatch_run(const emberwatch_network *network) {
    for (size_t i = 0; i < network->layer_count; i++) network->layers[i].run();
    return *network->score;
}
