/* The listener's loop. Sound is its clock; the board's stands in while no sound comes.
 * It goes on taking samples while a look is under way, and never waits for the radio. */
#include "../emberwatch_build.h"

#include "decider.h"

enum { STEP_MS = 1000 * STEP_S, GRACE_MS = 1000 /* For a step whose samples have begun. */ };

static Decider decider;
static bool looking, listening;
static size_t filled; /* Samples of this step. */
static uint32_t due_ms;
static emberwatch_status told;
static int32_t told_at;

static emberwatch_status status(void) {
    return (emberwatch_status){decider.microphone.fault, decider.camera.health.fault,
                               (uint8_t)(decider.rule.settings - RULES)};
}

static void tell(emberwatch_report report) {
    told = status(), told_at = decider.now;
    emberwatch_mail mail = {EMBERWATCH_NEWS, decider.now, .news = {report, told}};
    emberwatch_board_wake(EMBERWATCH_SENDER, &mail);
}

static void end_tick(void) {
    emberwatch_report reports[2];
    int count = episodes_update(&decider.episodes, decider.now, decider.finding, reports);
    for (int i = 0; i < count; i++) tell(reports[i]);
    emberwatch_status current = status();
    /* Even with no news, so that the sender can tell a quiet forest from a dead core. */
    if (memcmp(&current, &told, sizeof told) || decider.now - told_at >= CHECK_EVERY_S)
        tell((emberwatch_report){.kind = EMBERWATCH_HEARTBEAT});
}

static void begin_look(void) {
    looking = decider_wants_frame(&decider);
    if (looking) {
        emberwatch_mail mail = {EMBERWATCH_LOOK, decider.now, .wants_score = decider.wants_score};
        emberwatch_board_wake(EMBERWATCH_LOOKER, &mail);
    } else {
        end_tick();
    }
}

static void end_look(const emberwatch_view *view) {
    looking = false;
    decider_look(&decider, view);
    end_tick();
}

/* Part of a step would put the frames out of line with the windows. */
static void drop_samples(void) {
    if (filled) emberwatch_sound_reset(), decider.unbroken_s = filled = 0;
}

/* What a look finds may keep a duty-cycled microphone awake, so it stays on until that is known. */
static void switch_microphone(void) {
    if (listening == (looking || decider_awake(&decider))) return;
    listening = !listening;
    drop_samples();
    emberwatch_board_microphone(listening);
}

static void open_mail(const emberwatch_mail *mail) {
    if (mail->subject == EMBERWATCH_VIEW && looking && mail->time_s == decider.now)
        end_look(mail->view.framed ? &mail->view : NULL);
    if (mail->subject == EMBERWATCH_CLOSE && mail->episode == decider.episodes.number)
        episodes_close(&decider.episodes, decider.now + (int32_t)filled / EMBERWATCH_SAMPLE_RATE);
    if (mail->subject == EMBERWATCH_RULE && mail->sensitivity != status().sensitivity &&
        RULES[mail->sensitivity].calibrated)
        decider.rule = rule_new(mail->sensitivity);
}

/* Returns what is wrong with the step's sound, if anything. */
static uint8_t take_step(void) {
    Spread spread = NO_SAMPLES;
    emberwatch_mail mail;
    while (filled < EMBERWATCH_STEP_SAMPLES) {
        const int16_t *samples;
        size_t room = EMBERWATCH_STEP_SAMPLES - filled;
        size_t count = listening ? emberwatch_board_samples(&samples, room) : 0;
        if (count) {
            emberwatch_sound_push(samples, count);
            widen(&spread, samples, count);
            filled += count;
            continue;
        }
        int32_t left_ms = (int32_t)(due_ms + (filled ? GRACE_MS : 0) - emberwatch_board_ms());
        if (left_ms <= 0) break;
        if (emberwatch_board_sleep(EMBERWATCH_LISTENER, left_ms, &mail)) {
            open_mail(&mail);
            switch_microphone();
        }
    }
    due_ms = (filled ? emberwatch_board_ms() : due_ms) + STEP_MS;
    while (emberwatch_board_sleep(EMBERWATCH_LISTENER, 0, &mail)) open_mail(&mail);
    if (filled < EMBERWATCH_STEP_SAMPLES) return EMBERWATCH_STALLED;
    return is_dead(&spread) ? EMBERWATCH_DEAD : EMBERWATCH_HEALTHY;
}

void emberwatch_listener_start(void) {
    decider = (Decider){.rule = rule_new(EMBERWATCH_NORMAL), .camera.sampled_at = LONG_AGO};
    listening = false, told_at = LONG_AGO;
    emberwatch_sound_reset();
    begin_look();
    switch_microphone();
    due_ms = emberwatch_board_ms() + STEP_MS;
}

int emberwatch_listener_run(void) {
    uint8_t symptom = take_step();
    if (symptom == EMBERWATCH_STALLED) drop_samples();
    filled = 0;
    if (looking) end_look(NULL); /* Too late. */
    int score = decider_listen(&decider, symptom);
    begin_look();
    switch_microphone();
    return score;
}
