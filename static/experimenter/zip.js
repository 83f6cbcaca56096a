// Packs a dropped folder as an uncompressed zip, so that it is uploaded whole or not at all.

const UTF8_NAMES = 0x800;
const YEAR_1980 = 0x21;
const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = value & 1 ? 0xedb88320 ^ (value >>> 1) : value >>> 1;
  return value;
});

function crc32(bytes) {
  let crc = -1;
  for (let at = 0; at < bytes.length; at++) crc = CRC_TABLE[(crc ^ bytes[at]) & 255] ^ (crc >>> 8);
  return ~crc;
}

const u16 = (value) => [value & 255, (value >>> 8) & 255];
const u32 = (value) => [...u16(value), ...u16(value >>> 16)];
const record = (...fields) => Uint8Array.from(fields.flat());

/** `files` are {path, file}. Without the zip64 extension, they must be under 65,536 and 4 GB. */
export async function zip(files, onProgress) {
  const [body, directory] = [[], []];
  let offset = 0;
  for (const [done, { path, file }] of files.entries()) {
    const name = [...new TextEncoder().encode(path)];
    const crc = crc32(new Uint8Array(await file.arrayBuffer()));
    const about = [u16(20), u16(UTF8_NAMES), u16(0), u16(0), u16(YEAR_1980), u32(crc), u32(file.size), u32(file.size)].flat();
    const header = record(u32(0x04034b50), about, u16(name.length), u16(0), name);
    directory.push(record(u32(0x02014b50), u16(20), about, u16(name.length), Array(12).fill(0), u32(offset), name));
    body.push(header, file);
    offset += header.length + file.size;
    onProgress(done / files.length);
  }
  const size = directory.reduce((total, entry) => total + entry.length, 0);
  const end = record(u32(0x06054b50), u32(0), u16(files.length), u16(files.length), u32(size), u32(offset), u16(0));
  return new Blob([...body, ...directory, end]);
}
