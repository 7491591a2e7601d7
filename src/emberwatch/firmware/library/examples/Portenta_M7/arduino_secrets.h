// From the device's page on your network server, in hexadecimal. Keep this file out of git.
#define SECRET_JOIN_EUI "0000000000000000"
#define SECRET_APP_KEY ""
