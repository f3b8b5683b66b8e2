// Writes a workbook of one sheet. CSV would not do: a spreadsheet reads the id 00123 as a number, and 3-4 as a date.
const XML = "http://schemas.openxmlformats.org";
const CELL_STYLES = { count: 1, money: 2, ratio: 2, share: 3 }; // positions in NUMBER_FORMATS
const NUMBER_FORMATS = [0, 3, 4, 10]; // Excel's own: general, #,##0, #,##0.00 and 0.00%
const MOST_IN_CELL = 32767;

function sheetCell(value, form) {
  if (value === null) return "<c/>";
  if (typeof value === "number") return `<c s="${CELL_STYLES[form]}"><v>${value}</v></c>`;
  const text = value.slice(0, MOST_IN_CELL).replace(/_(?=x[\da-f]{4}_)/gi, "_x005F_").replace(/[\ufffe\uffff]/g, "");
  return `<c t="inlineStr"><is><t xml:space="preserve">${text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</t></is></c>`;
}

function workbook(title, columns, rows) {
  const main = `xmlns="${XML}/spreadsheetml/2006/main"`;
  const related = `${XML}/officeDocument/2006/relationships`;
  const links = (targets) =>
    `<Relationships xmlns="${XML}/package/2006/relationships">${Object.entries(targets)
      .map(([kind, path]) => `<Relationship Id="${kind}" Type="${related}/${kind}" Target="${path}"/>`)
      .join("")}</Relationships>`;
  const type = (path, kind) => `<Override PartName="/xl/${path}.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${kind}+xml"/>`;
  const widths = columns.map(({ form }, at) => `<col min="${at + 1}" max="${at + 1}" width="${form in CELL_STYLES ? 22 : 42}" customWidth="1"/>`);
  const lines = [columns.map(({ heading }) => heading), ...rows].map((row) => `<row>${row.map((value, at) => sheetCell(value, columns[at].form)).join("")}</row>`);
  return zipped({
    "[Content_Types].xml": `<Types xmlns="${XML}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>${type("workbook", "sheet.main")}${type("sheet", "worksheet")}${type("styles", "styles")}</Types>`,
    "_rels/.rels": links({ officeDocument: "xl/workbook.xml" }),
    "xl/_rels/workbook.xml.rels": links({ worksheet: "sheet.xml", styles: "styles.xml" }),
    "xl/workbook.xml": `<workbook ${main} xmlns:r="${related}"><sheets><sheet name="${title}" sheetId="1" r:id="worksheet"/></sheets></workbook>`,
    "xl/styles.xml": `<styleSheet ${main}><fonts><font><sz val="11"/><name val="Calibri"/></font></fonts><fills><fill><patternFill patternType="none"/></fill></fills><borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs><cellXfs>${NUMBER_FORMATS.map((id) => `<xf numFmtId="${id}" xfId="0" applyNumberFormat="1"/>`).join("")}</cellXfs><cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`,
    "xl/sheet.xml": `<worksheet ${main}><cols>${widths.join("")}</cols><sheetData>${lines.join("")}</sheetData></worksheet>`,
  });
}

const CRC_OF_BYTE = Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

// A zip archive of some texts by path, stored without compression. Each field is a 16-bit word, and two make a long one.
function zipped(files) {
  const long = (number) => [number & 0xffff, number >>> 16];
  const packed = (words) => Uint8Array.from(words.flatMap((word) => [word & 0xff, word >>> 8]));
  const [VERSION, NO_FLAGS, STORED, MIDNIGHT, FIRST_DAY] = [20, 0, 0, 0, 33];
  const [entries, directory] = [[], []];
  for (const [path, text] of Object.entries(files)) {
    const bytes = new TextEncoder().encode(text);
    const crc = ~bytes.reduce((sum, byte) => CRC_OF_BYTE[(sum ^ byte) & 0xff] ^ (sum >>> 8), -1);
    const about = [VERSION, NO_FLAGS, STORED, MIDNIGHT, FIRST_DAY, ...long(crc), ...long(bytes.length), ...long(bytes.length), path.length, 0];
    directory.push(packed([...long(0x02014b50), VERSION, ...about, 0, 0, 0, ...long(0), ...long(new Blob(entries).size)]), path);
    entries.push(packed([...long(0x04034b50), ...about]), path, bytes);
  }
  const count = Object.keys(files).length;
  const end = packed([...long(0x06054b50), 0, 0, count, count, ...long(new Blob(directory).size), ...long(new Blob(entries).size), 0]);
  return new Blob([...entries, ...directory, end], { type: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet" });
}
