/* The looker's loop: a frame in, and out what emberwatch.detect.frames calls a view. */
#include "../emberwatch_build.h"

#include "common.h"

enum { SIDE = EMBERWATCH_SIDE, CELLS = EMBERWATCH_THUMBNAIL_SIDE, BOX = SIDE / CELLS };
_Static_assert(SIDE % CELLS == 0, "the thumbnail's boxes are all of one size");

static void describe(const uint8_t *pixels, emberwatch_view *view) {
    int darkest = UINT8_MAX, brightest = 0;
    for (int cell = 0; cell < CELLS * CELLS; cell++) {
        const uint8_t *row = pixels + (cell / CELLS * SIDE + cell % CELLS) * BOX;
        int sum = BOX * BOX / 2;
        for (int y = 0; y < BOX; y++, row += SIDE)
            for (int x = 0; x < BOX; x++)
                sum += row[x], darkest = least(darkest, row[x]), brightest = most(brightest, row[x]);
        view->thumbnail[cell] = (uint8_t)(sum / (BOX * BOX));
    }
    view->framed = true, view->darkest = (uint8_t)darkest, view->brightest = (uint8_t)brightest;
    view->checksum = checksum(pixels, SIDE * SIDE);
}

void emberwatch_looker_run(void) {
    static uint8_t pixels[SIDE * SIDE];
    emberwatch_mail asked, newer;
    if (!emberwatch_board_sleep(EMBERWATCH_LOOKER, 1000 * DAY_S, &asked)) return;
    /* The listener has given up on all but the newest. */
    while (emberwatch_board_sleep(EMBERWATCH_LOOKER, 0, &newer)) asked = newer;

    emberwatch_mail answer = {EMBERWATCH_VIEW, asked.time_s, .view.score = EMBERWATCH_NO_SCORE};
    const uint8_t *frame = emberwatch_board_frame();
    if (frame) {
        emberwatch_picture_resize(frame, pixels);
        describe(pixels, &answer.view);
        if (asked.wants_score) answer.view.score = emberwatch_picture_score(pixels);
    }
    emberwatch_board_wake(EMBERWATCH_LISTENER, &answer);
}
