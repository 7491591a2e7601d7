/* The sender's loop. Mirrors emberwatch.node.sender, but a new alarm takes the place of an old one.
 * It stores only when a message is posted, sent or answered. */
#include "../emberwatch_build.h"

#include "ledger.h"
#include "message.h"
#include "settings.h"

enum { REFUSED_PAUSE_S = 8, LISTENER_SILENT_S = 2 * CHECK_EVERY_S };

static Ledger ledger;
static struct {
    emberwatch_region region;
    uint32_t clock_ms;
    int32_t now, promised_s, heard_s, hold_s, joins, join_due_s, told_episode;
    uint8_t episodes_before; /* What the listener's numbers count on from. */
    bool joined, has_told;
    bool prepaid; /* What is stored has paid for a frame that the modem refused. */
    emberwatch_status status, told;
} sender;

/* A message that may go in `in_s` seconds. With none waiting, it is a heartbeat. */
typedef struct {
    Waiting *waiting;
    Urgency urgency;
    int32_t in_s;
} Choice;

static void read_clock(void) {
    uint32_t seconds = (emberwatch_board_ms() - sender.clock_ms) / 1000;
    sender.clock_ms += 1000 * seconds, sender.now += (int32_t)seconds;
    refill(&ledger.budget, sender.now);
}

static void store(void) { ledger_store(&ledger), sender.prepaid = false; }

static Waiting *if_waiting(Waiting *w) { return w->report.kind ? w : NULL; }

static void drop(Waiting *w) { w->report.kind = EMBERWATCH_HEARTBEAT; }

static bool is_new_alarm(const Waiting *w) {
    return w->report.kind == EMBERWATCH_ALARM && w->tries < QUICK_TRIES;
}

static Waiting *unsent(void) { return ledger.suspected.tries ? NULL : if_waiting(&ledger.suspected); }

static bool is_faulty(emberwatch_status s) { return s.sound_fault || s.picture_fault; }

static void supersede(Waiting *w) {
    if (w->report.episode == ledger.episode) drop(w);
}

static void post(emberwatch_report report) {
    report.episode += sender.episodes_before;
    bool repeats = !unsent() && ledger.fire_s != UNKNOWN && report.episode == ledger.episode;
    ledger.episode = report.episode;
    Waiting *place = &ledger.reminder;
    if (report.kind == EMBERWATCH_END) {
        place = &ledger.end, supersede(&ledger.reminder), ledger.fire_s = UNKNOWN;
    } else if (report.kind == EMBERWATCH_ALARM) {
        place = &ledger.alarm, supersede(&ledger.suspected), supersede(&ledger.reminder);
    } else if (report.kind == EMBERWATCH_SUSPECTED && !repeats) {
        place = &ledger.suspected;
    }
    if (place == &ledger.alarm || place == &ledger.suspected)
        ledger.fire_s = sender.now, sender.joins = sender.join_due_s = 0;
    *place = (Waiting){report, ++ledger.sequence, .made_s = sender.now};
    store();
}

static void order_rule(void) {
    emberwatch_mail mail = {EMBERWATCH_RULE, .sensitivity = ledger.sensitivity};
    emberwatch_board_wake(EMBERWATCH_LISTENER, &mail);
}

static void open_mail(const emberwatch_mail *mail) {
    sender.heard_s = sender.now;
    sender.status.sound_fault = mail->news.status.sound_fault;
    sender.status.picture_fault = mail->news.status.picture_fault;
    if (mail->news.status.sensitivity != ledger.sensitivity) order_rule();
    if (mail->news.report.kind != EMBERWATCH_HEARTBEAT) post(mail->news.report);
}

static bool is_calibrated(int32_t sensitivity) {
    return sensitivity < SENSITIVITIES && RULES[sensitivity].calibrated;
}

static void receive(void) {
    uint8_t bytes[DOWNLINK_BYTES + 1]; /* So that a longer message shows. */
    Downlink d;
    if (!decode(bytes, emberwatch_board_receive(bytes, sizeof bytes), &d)) return;
    if (d.command == COMMAND_CLOSE || d.command == COMMAND_DISMISS) {
        /* A verdict that knows of an alarm comes after its receipt. */
        if (if_waiting(&ledger.alarm) && d.value == ledger.alarm.report.episode) return;
        uint8_t episode = (uint8_t)(d.value - sender.episodes_before);
        emberwatch_mail mail = {EMBERWATCH_CLOSE, .episode = episode};
        emberwatch_board_wake(EMBERWATCH_LISTENER, &mail);
    } else if (d.command == COMMAND_SENSITIVITY && is_calibrated(d.value)) {
        sender.status.sensitivity = ledger.sensitivity = (uint8_t)d.value;
        store();
        order_rule();
    } else if (d.command == COMMAND_RECEIPT && d.value == ledger.alarm.sequence) {
        if (if_waiting(&ledger.alarm)) drop(&ledger.alarm), store();
    }
}

/* Of two that may go as soon, the first that was offered stays. */
static void offer(Choice *choice, int32_t airtime_us, Waiting *w, Urgency urgency, int32_t due_s) {
    int32_t in_s = most(due_s - sender.now, wait_s(&ledger.budget, airtime_us, urgency));
    if (in_s < choice->in_s) *choice = (Choice){w, urgency, in_s};
}

/* An episode's later news must not overtake its alarm. */
static Waiting *unless_held(Waiting *w) {
    bool held = is_new_alarm(&ledger.alarm) && w->report.episode == ledger.alarm.report.episode;
    return held ? NULL : if_waiting(w);
}

static Urgency urgency_of(emberwatch_status is, emberwatch_status was) {
    bool new_fault = (is.sound_fault && is.sound_fault != was.sound_fault) ||
                     (is.picture_fault && is.picture_fault != was.picture_fault);
    if (!new_fault) return URGENCY_ROUTINE;
    return ledger.fire_s == UNKNOWN || is_faulty(was) ? URGENCY_FAULT : URGENCY_OWED;
}

static Choice choose(int32_t airtime_us) {
    Waiting *alarm = if_waiting(&ledger.alarm), *end = unless_held(&ledger.end);
    Waiting *later = unless_held(&ledger.reminder) ?: end;
    /* Any message does a heartbeat's job. */
    Waiting *best = unsent() ?: alarm ?: if_waiting(&ledger.suspected) ?: later;
    emberwatch_status is = sender.status, was = sender.told;

    Choice choice = {.in_s = INT32_MAX};
    if (is_new_alarm(&ledger.alarm))
        offer(&choice, airtime_us, alarm, alarm->tries ? URGENCY_OWED : URGENCY_ALARM, alarm->due_s);
    if (unsent())
        offer(&choice, airtime_us, unsent(), is_faulty(is) ? URGENCY_ALARM : URGENCY_SUSPECTED, 0);
    if (!sender.has_told) offer(&choice, airtime_us, best, URGENCY_PROMPT, 0);
    offer(&choice, airtime_us, best, URGENCY_OWED, sender.promised_s);
    if (sender.has_told && memcmp(&is, &was, sizeof is))
        offer(&choice, airtime_us, NULL, urgency_of(is, was), 0);
    if (end && end->report.episode == sender.told_episode)
        offer(&choice, airtime_us, end, URGENCY_PROMPT, 0);
    if (later) offer(&choice, airtime_us, later, URGENCY_ROUTINE, 0);
    return choice;
}

static void count_try(Waiting *w, int32_t airtime_us) {
    w->tries++;
    if (w == &ledger.alarm) {
        w->due_s = sender.now + retry_s(w->tries, airtime_us, w->sequence);
        if (w->tries == REJOIN_AFTER_TRIES) sender.joined = false;
    } else if (w != &ledger.suspected || w->tries > 1) {
        drop(w);
    }
}

static void send(Choice choice, int32_t airtime_us) {
    Ledger before = ledger;
    Waiting heartbeat = {{EMBERWATCH_HEARTBEAT, ledger.episode, UNKNOWN, UNKNOWN}, .made_s = sender.now};
    if (!choice.waiting) heartbeat.sequence = ++ledger.sequence;
    const Waiting *w = choice.waiting ?: &heartbeat;
    spend(&ledger.budget, airtime_us);
    int32_t pause = pause_s(&ledger.budget, airtime_us,
                            is_new_alarm(w) ? URGENCY_ALARM : choice.urgency,
                            ledger.fire_s == UNKNOWN ? UNKNOWN : sender.now - ledger.fire_s);
    Uplink uplink = {
        .kind = w->report.kind, .sound = w->report.sound, .picture = w->report.picture,
        .sequence = w->sequence, .episode = w->report.episode,
        .age_s = w->made_s == UNKNOWN ? UNKNOWN : sender.now - w->made_s,
        .battery = emberwatch_board_battery(), .next_s = pause + PROMISE_SLACK_S,
        .sound_fault = sender.status.sound_fault, .picture_fault = sender.status.picture_fault,
        .sensitivity = sender.status.sensitivity};
    uint8_t payload[EMBERWATCH_UPLINK_BYTES];
    encode(&uplink, payload);

    if (!sender.prepaid) store(); /* Paid for first, so that no power cut can forget airtime. */
    emberwatch_outcome outcome = emberwatch_board_send(payload, sizeof payload);
    sender.prepaid = outcome == EMBERWATCH_REFUSED || outcome == EMBERWATCH_UNJOINED;
    if (sender.prepaid) ledger = before;
    if (outcome == EMBERWATCH_UNJOINED) sender.joined = false;
    read_clock();
    if (outcome != EMBERWATCH_SENT) {
        sender.hold_s = sender.now + REFUSED_PAUSE_S;
        return;
    }
    sender.has_told = true, sender.told = sender.status, sender.promised_s = sender.now + pause;
    if (choice.waiting) sender.told_episode = w->report.episode, count_try(choice.waiting, airtime_us);
    if (choice.waiting || pause != ledger.pause_s) ledger.pause_s = (uint16_t)pause, store();
    receive();
}

/* These two return how long there is nothing to do. */
static int32_t send_next(void) {
    int rate = least(most(emberwatch_board_data_rate(), 0), DATA_RATES - 1);
    int32_t airtime_us = REGIONS[sender.region].uplink_us[rate];
    sender.joins = sender.join_due_s = 0;
    Choice choice = choose(airtime_us);
    if (!choice.in_s) send(choice, airtime_us);
    return choice.in_s;
}

static int32_t join(void) {
    int32_t airtime_us = REGIONS[sender.region].join_us;
    bool urgent = if_waiting(&ledger.alarm) || (is_faulty(sender.status) && unsent());
    Choice choice = {.in_s = INT32_MAX};
    offer(&choice, airtime_us, NULL, URGENCY_PROMPT, sender.join_due_s);
    if (sender.joins < QUICK_TRIES)
        offer(&choice, airtime_us, NULL, URGENCY_OWED,
              most(sender.join_due_s, urgent ? 0 : sender.promised_s));
    if (choice.in_s) return choice.in_s;
    sender.join_due_s = sender.now + retry_s(++sender.joins, airtime_us, ledger.sequence);
    spend(&ledger.budget, airtime_us);
    store();
    sender.joined = emberwatch_board_join();
    return 0;
}

void emberwatch_sender_start(emberwatch_region region, emberwatch_sensitivity sensitivity,
                             uint32_t random) {
    ledger_load(&ledger, random);
    if (!is_calibrated(sensitivity)) sensitivity = EMBERWATCH_NORMAL;
    if (ledger.configured != sensitivity || !is_calibrated(ledger.sensitivity))
        ledger.configured = ledger.sensitivity = sensitivity;
    memset(&sender, 0, sizeof sender);
    sender.region = region, sender.clock_ms = emberwatch_board_ms();
    sender.promised_s = ledger.pause_s ? resume_s(ledger.pause_s) : INT32_MAX;
    sender.told_episode = UNKNOWN;
    sender.episodes_before = ledger.episode, sender.status.sensitivity = ledger.sensitivity;
}

void emberwatch_sender_run(void) {
    emberwatch_mail mail;
    read_clock();
    while (emberwatch_board_sleep(EMBERWATCH_SENDER, 0, &mail)) open_mail(&mail);
    /* Heartbeats must not vouch for a listener that has stopped. */
    int32_t trusted_s = sender.heard_s + LISTENER_SILENT_S - sender.now;
    if (trusted_s <= 0) sender.status.sound_fault = sender.status.picture_fault = EMBERWATCH_STALLED;

    int32_t idle_s = sender.hold_s - sender.now;
    if (idle_s <= 0) idle_s = sender.joined ? send_next() : join();
    if (trusted_s > 0) idle_s = least(idle_s, trusted_s);
    if (idle_s && emberwatch_board_sleep(EMBERWATCH_SENDER, 1000 * (uint32_t)idle_s, &mail)) {
        read_clock();
        open_mail(&mail);
    }
}
