/* Stand-ins for what the sketches use of Arduino's Mbed core and MKRWAN: declarations only, written
 * from those libraries' sources. They catch slips in the sketches, and prove nothing of a board. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct String { String(const char *); };
unsigned long millis(), micros();
void delay(unsigned long);
enum { A0 };
int analogRead(int);
extern struct Console {
    void begin(unsigned long), print(const char *), println(const char *);
    void println(long), println(const String &);
    operator bool();
} Serial;

enum osPriority { osPriorityAboveNormal };
namespace rtos {
namespace Kernel { struct Clock { struct duration_u32 { explicit duration_u32(uint32_t); }; }; }
struct Thread { Thread(osPriority, uint32_t stack); int start(void (*)()); };
template <typename T, uint32_t size> struct Mail {
    T *try_alloc(), *try_get_for(Kernel::Clock::duration_u32);
    int put(T *), free(T *);
};
}

namespace mbed {
struct BlockDevice { static BlockDevice *get_default_instance(); int init(); uint64_t size() const; };
struct MBRBlockDevice : BlockDevice { MBRBlockDevice(BlockDevice *, int part); };
struct TDBStore {
    TDBStore(BlockDevice *);
    int init(), set(const char *, const void *, size_t, uint32_t flags);
    int get(const char *, void *, size_t, size_t *actual_size);
};
}

extern struct RPCClass {
    int begin();
    void attach(void (*)(const uint8_t *, size_t));
    size_t write(const uint8_t *, size_t, bool raw = true);
} RPC;

extern struct PDMClass {
    int begin(int channels, int rate), read(void *, size_t);
    void end(), onReceive(void (*)()), setGain(int);
} PDM;

enum { CAMERA_R320x240, CAMERA_GRAYSCALE };
struct ImageSensor {};
struct HM01B0 : ImageSensor {};
struct FrameBuffer { uint8_t *getBuffer(); };
struct Camera {
    Camera(ImageSensor &);
    bool begin(int32_t resolution, int32_t format, int32_t rate);
    int grabFrame(FrameBuffer &, uint32_t timeout);
};

enum _lora_band { EU868 = 5, US915 = 8 };
struct LoRaModem {
    bool begin(_lora_band), sendMask(String), setPort(uint8_t), setADR(bool);
    String deviceEUI();
    int joinOTAA(const char *eui, const char *key, const char *device, uint32_t timeout);
    int joinOTAA(String eui, String key, uint32_t timeout = 60000);
    int joinOTAA(String eui, String key, String device, uint32_t timeout = 60000);
    int getDataRate(), endPacket(bool confirmed), available(), read();
    void beginPacket();
    size_t write(const uint8_t *, size_t);
};
