// emberwatch's payload codec for ChirpStack v4 and The Things Stack v3, in ES5.1.
// `emberwatch codec` generates it from the message layout.

var PORT = $port;
var VERSION = $version;

// From the top bit of the first byte. A field with `values` carries an index into them.
var UPLINK = $uplink;
var DOWNLINK = $downlink;

function size(layout) {
  var bits = 0;
  for (var i = 0; i < layout.length; i++) bits += layout[i].bits;
  return bits / 8;
}

function named(layout, name) {
  return layout.filter(function (field) { return field.name === name; })[0];
}

function refuse(reason) {
  return { errors: [reason] };
}

function unpack(layout, input) {
  var bytes = input.bytes, data = {}, at = 0;
  if (input.fPort !== undefined && input.fPort !== PORT) {
    return refuse("port " + input.fPort + ", not " + PORT);
  }
  if (!bytes || bytes.length !== size(layout)) {
    return refuse((bytes ? bytes.length : 0) + " bytes, not " + size(layout));
  }
  for (var i = 0; i < layout.length; i++) {
    var field = layout[i], code = 0;
    for (var end = at + field.bits; at < end; at++) {
      code = code * 2 + ((bytes[at >> 3] >> (7 - at % 8)) & 1);
    }
    if (field.name === "version") {
      if (code !== VERSION) return refuse("version " + code + ", not " + VERSION);
    } else if (field.values && code >= field.values.length) {
      return refuse(code + " is no " + field.name);
    } else {
      data[field.name] = field.values ? field.values[code] : code;
    }
  }
  return { data: data };
}

function decodeUplink(input) {
  return unpack(UPLINK, input);
}

function decodeDownlink(input) {
  return unpack(DOWNLINK, input);
}

// Takes { command: a name in DOWNLINK, value: a number, or a sensitivity's name }.
function encodeDownlink(input) {
  var data = input.data || {}, value = data.value, bytes = [], at = 0;
  if (data.command === "sensitivity") {
    var names = named(UPLINK, "sensitivity").values;
    if (typeof value === "string") value = names.indexOf(value);
    if (names[value] === undefined) return refuse("value must be one of " + names.join(", "));
  }
  var given = { version: VERSION, command: data.command, value: value };
  for (var i = 0; i < DOWNLINK.length; i++) {
    var field = DOWNLINK[i], most = Math.pow(2, field.bits) - 1;
    var code = field.values ? field.values.indexOf(given[field.name]) : given[field.name];
    if (typeof code !== "number" || code % 1 !== 0 || code < 0 || code > most) {
      return refuse(field.name + " must be " +
        (field.values ? "one of " + field.values.join(", ") : "a whole number from 0 to " + most));
    }
    for (var bit = field.bits - 1; bit >= 0; bit--, at++) {
      bytes[at >> 3] |= ((code >> bit) & 1) << (7 - at % 8);
    }
  }
  return { bytes: bytes, fPort: PORT };
}
