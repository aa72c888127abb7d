"""Protobuf by field number, so that the fakes follow upstream's wire format and not Headroom's copy of it."""


def varint(number):
    encoded = bytearray()
    while number > 0x7f:
        encoded.append(number & 0x7f | 0x80)
        number >>= 7
    return bytes(encoded) + bytes([number])


def encode(fields):
    """`fields` maps numbers to an int, a string, bytes, a nested message, or a list of those."""
    parts = []
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                parts += [varint(number << 3), varint(value)]
                continue
            payload = encode(value) if isinstance(value, dict) else value.encode() if isinstance(value, str) else value
            parts += [varint(number << 3 | 2), varint(len(payload)), payload]
    return b"".join(parts)


def string_map(mapping):
    return [{1: key, 2: value} for key, value in mapping.items()]


def decode(message):
    """Maps field numbers to an int or bytes. Enough for requests, which repeat nothing."""
    fields, position = {}, 0

    def read_varint():
        nonlocal position
        number = shift = 0
        while True:
            byte = message[position]
            position += 1
            number |= (byte & 0x7f) << shift
            shift += 7
            if byte < 0x80:
                return number

    while position < len(message):
        tag, value = read_varint(), read_varint()
        if tag & 7 == 2:
            value, position = message[position:position + value], position + value
        fields[tag >> 3] = value
    return fields
