// What Datasette's own pages leave unsaid to a screen reader.

document.documentElement.lang ||= "en";

function label() {
  for (const field of document.querySelectorAll("select, input[type=text], input[type=search], textarea")) {
    if (!field.labels.length) field.ariaLabel = field.name.replace(/[_\d]+/g, " ").trim() || "SQL";
  }
}

label();
// The SQL editor is made in a handler of this event.
window.addEventListener("load", () => setTimeout(label));
