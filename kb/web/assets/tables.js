// What Datasette's own pages leave unsaid to a screen reader.

document.documentElement.lang ||= "en";
for (const field of document.querySelectorAll("select, input[type=text], input[type=search], textarea")) {
  if (!field.labels.length) field.ariaLabel = field.name.replace(/[_\d]+/g, " ").trim() || "SQL";
}
