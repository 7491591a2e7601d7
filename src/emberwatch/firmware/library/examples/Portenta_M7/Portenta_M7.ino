// The looker and the sender, for the M7 core of a Portenta H7 with a LoRa Vision Shield.
// This sketch has not been built with Arduino's core, nor run on a board: see docs/firmware.md.

#include <MBRBlockDevice.h>
#include <MKRWAN.h>
#include <TDBStore.h>
#include <camera.h>
#include <emberwatch_portenta.h>
#include <himax.h>  // For the shield's second revision: <hm0360.h>, and HM0360 below.

#include "arduino_secrets.h"

const emberwatch_region REGION = EMBERWATCH_EU868;
const char US915_CHANNELS[] = "ff0000000000000000020000";  // Sub-band 2.
const emberwatch_sensitivity SENSITIVITY = EMBERWATCH_NORMAL;
const uint32_t JOIN_MS = 10000, WINDOWS_MS = 9000;  // To the end of the second receive window.

HM01B0 sensor;
Camera camera(sensor);
FrameBuffer frame;
LoRaModem modem;
mbed::MBRBlockDevice partition(mbed::BlockDevice::get_default_instance(), 3);
mbed::TDBStore flash(&partition);
bool has_flash;
// Above the sender, whose library polls the modem, so that no transmission delays a look.
rtos::Thread looker(osPriorityAboveNormal, 8192);

void show(const char *what, long value) {
    Serial.print(what);
    Serial.print(" ");
    Serial.println(value);
}

const uint8_t *emberwatch_board_frame() {
    static bool started;
    started = started || camera.begin(CAMERA_R320x240, CAMERA_GRAYSCALE, 30);
    started = started && camera.grabFrame(frame, 1000) == 0;
    return started ? frame.getBuffer() : nullptr;
}

// This resets the modem, which is the only way to end a session or its own tries to join.
bool reset_modem() { return modem.begin(REGION == EMBERWATCH_US915 ? US915 : EU868); }

bool emberwatch_board_join() {
    bool joined = reset_modem();
    Serial.print("device EUI ");
    Serial.println(modem.deviceEUI());
    if (REGION == EMBERWATCH_US915) modem.sendMask(US915_CHANNELS);
    joined = joined && modem.joinOTAA(SECRET_JOIN_EUI, SECRET_APP_KEY, nullptr, JOIN_MS);
    joined = joined && modem.setPort(EMBERWATCH_PORT) && modem.setADR(true);
    if (!joined) reset_modem();
    show("joined", joined);
    return joined;
}

int emberwatch_board_data_rate() { return modem.getDataRate(); }

emberwatch_outcome emberwatch_board_send(const uint8_t *payload, size_t size) {
    const int BUSY = -4, NO_NETWORK = -6;
    modem.beginPacket();
    modem.write(payload, size);
    int result = modem.endPacket(false);
    show("uplink", result);
    if (result == BUSY) return EMBERWATCH_REFUSED;
    if (result == NO_NETWORK) return EMBERWATCH_UNJOINED;
    return result > 0 ? EMBERWATCH_SENT : EMBERWATCH_FAILED;
}

size_t emberwatch_board_receive(uint8_t *payload, size_t most) {
    delay(WINDOWS_MS);
    size_t size = 0;
    while (modem.available()) {  // Reading several bytes at once would wait for them all.
        int next = modem.read();
        if (size < most) payload[size++] = next;
    }
    if (size) show("downlink", size);
    return size;
}

void emberwatch_board_store(const void *record, size_t size) {
    if (!has_flash || flash.set("emberwatch", record, size, 0)) Serial.println("not stored");
}

size_t emberwatch_board_load(void *record, size_t most) {
    size_t size = 0;
    if (has_flash && flash.get("emberwatch", record, most, &size)) size = 0;
    show("loaded", size);
    return size;
}

// Read your own gauge or divider here.
int emberwatch_board_battery() { return EMBERWATCH_UNKNOWN; }

void on_mail(const emberwatch_mail &mail) {
    if (mail.subject == EMBERWATCH_VIEW) {
        show("darkest", mail.view.darkest), show("brightest", mail.view.brightest);
        if (mail.view.score != EMBERWATCH_NO_SCORE) show("picture score", mail.view.score);
    }
    if (mail.subject == EMBERWATCH_NEWS && mail.news.report.kind == EMBERWATCH_ALARM)
        show("ALARM at second", mail.time_s);
}

void on_message(const uint8_t *bytes, size_t size) {
    deliver(bytes, size);
    if (size == sizeof(Step)) {
        Step step;
        memcpy(&step, bytes, size);
        show("peak", step.peak);
        if (step.score != EMBERWATCH_NO_SCORE) show("sound score", step.score);
        if (step.lost) show("samples lost", step.lost);
    }
}

void look() {
    for (;;) emberwatch_looker_run();
}

void setup() {
    Serial.begin(115200);
    while (!Serial && millis() < 3000) delay(10);
    // QSPIFormat makes this partition for keys and values. A larger one holds someone's files.
    has_flash = !partition.init() && partition.size() == 1024 * 1024 && !flash.init();
    emberwatch_sender_start(REGION, SENSITIVITY, micros() * 2654435761u + analogRead(A0));
    looker.start(look);
    RPC.attach(on_message);
    show("M4 started", RPC.begin());
}

void loop() { emberwatch_sender_run(); }
