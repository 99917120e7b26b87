# For `datasette bugs.db -m metadata.yml`. The bugkb plugin applies what is said of `bugs` here
# to a knowledge base under any file name.
title: bugkb
description: Known bugs, with their fixes, workarounds and error signatures.

databases:
  bugs:
    description: >-
      The raw tables. Times are UTC. A “comment” column is a place in a bug's thread: 0 is the description.
      “inferred” is 1 for a fact that was found in prose rather than in a field.
    tables:
      bugs:
        description: One row for each bug.
        description_html: >-
          One row for each bug. The <a href="../-/bugs">list of bugs</a> is easier to read,
          and filters by every component and version.
        label_column: title
        sort_desc: created
        fts_table: bugs_fts
        fts_pk: id
        facets: [status, resolution, product, component]
        columns:
          key: The tracker and the bug's id there.
          component: The first one. The components table has them all.
          version: The first affected version. The versions table has them all.
          number: The id on the tracker.
          family: The key that a bug shares with its duplicates and clones.
          master: The end of its chain of duplicates, or its own key.
      comments:
        description: The thread of each bug, after its description.
        fts_table: comments_fts
        fts_pk: id
        columns:
          position: The place in the thread, from 1.
          number: The tracker's own count, as in "Comment 3".
      changes:
        description: Pull requests and commits, each with its role for one bug.
        facets: [role, state]
        columns:
          role: A fix, the cause, or only a mention. When the text is unclear, it is a mention.
          evidence: The sentence or field that gives the role.
          release: The tag of the lowest release that holds the change.
          clone: The repository whose history told of the change.
          spans: The releases that hold the change, each span from its first to the first that does not.
          proposed: 1 for a change that is handed in as the fix, but not known to be merged.
          revision: The svn revision that a git commit was made from.
      stub_changes:
        description: The changes that a clone's history gives to bugs that are linked to but not held.
      causes:
        description: The sentences that explain a bug, the best first.
      fields:
        description: Free-text fields of the tracker, such as Doc Text and Environment.
        facets: [name]
      workarounds:
        description: What people did to get around a bug, in their words.
      links:
        description: Typed, directed links between bugs.
        facets: [kind]
        columns:
          target: The other bug's key.
          target_id: Empty when that bug is not held.
          evidence: The sentence or field that states the link.
          read_kind: The kind as it was read, before the bugs' own state and corrections were applied.
          read_tracker: The target's tracker as it was read.
          read_number: The target's id as it was read.
      signatures:
        description: Errors and stack traces, with all that varies between runs masked.
        label_column: text
      bug_signatures:
        description: Which bug shows which signature.
        facets: [kind]
        columns:
          sample: The record as it was written, where it first stands.
          frames: A trace's meaningful frames, innermost first.
          file: The attachment that holds it.
          count: How often the bug shows it.
      versions:
        description: The releases that a bug names.
        facets: [kind]
        columns:
          kind: Affected, the target of the fix, fixed in, or last known to be good.
      advisories:
        description: The advisories that ship a bug's fix.
      components:
        description: Every component of each bug.
        facets: [component]
      keywords:
        description: Keywords and labels.
        facets: [keyword]
      aliases:
        description: Other names by which a bug can be asked for.
      people:
        description: Reporters, assignees, QA contacts and those on copy.
        facets: [role]
      attachments:
        description: The names of attachments.
        columns:
          text: The content, where it is text and came inside the export.
      inferences:
        description: Values of a bug's fields that were found in prose, with their sentences.
        facets: [field]
      stubs:
        description: Bugs that are linked to but not held.
        columns:
          linked_from: How many bugs link to it.
      triage:
        description: Pairs of open bugs that are probably duplicates, as the search for them found them. Decided pairs stay.
        sort_desc: confidence
        columns:
          bug_id: The later bug.
          other_id: The earlier bug.
      corrections:
        description: What people have corrected with “bugkb mark” and “bugkb forget”.
        facets: [kind]
        columns:
          subject: The bug's key.
          value: The other bug, the change's address, the text or the log line.
          author: Who made it.
      runs:
        description: The CI runs that “bugkb lookup --record” has stored.
        label_column: name
        sort_desc: recorded
      run_failures:
        description: The failures of each recorded run, with the verdict that they got then.
        facets: [kind, verdict]
        columns:
          fingerprint: Equal for the same failure in another run.
      sources:
        description: The trackers that “bugkb sync” follows.
        columns:
          cursor: Where the next sync starts.
          synced: When a sync last ran to its end.
      # Datasette hides every table whose name starts with a hidden one's.
      kb_: {hidden: true}
      _sqlite_migrations: {hidden: true}
      sqlite_sequence: {hidden: true}

    queries:
      pull_request:
        title: Which bugs did this change fix?
        description: >-
          Give owner/repo#418, the address of a pull request, a commit or an svn revision.
          It also lists the bugs that the change caused. Left empty, it lists the latest.
        hide_sql: true
        # every_change is the plugin's view of changes and stub_changes.
        sql: |-
          with found as materialized (
            select * from every_change
            where case when trim(:change) = '' then role != 'mention'
                       when instr(lower(url), change_needle(:change)) or revision = change_needle(:change)
                       then names_change(:change, url, revision) end
            order by bug_id desc limit iif(trim(:change) = '', 100, -1)
          )
          select iif(proposed, 'proposed', role) as role, ifnull(key, stub) as bug,
                 iif(key is null, '(not held)', title) as title, status, resolution, found.url as change, evidence
          from found left join bugs on bugs.id = bug_id
          order by found.role != 'fix', found.role = 'mention', created desc
      fixed_in_release:
        title: Fixed in a release
        description: Give a release. 2.4 also finds 2.4.1. Left empty, it lists the latest.
        hide_sql: true
        sql: |-
          with named as materialized (select distinct release from kb_fixed_in),
          asked as materialized (
            select release from named where trim(:release) = '' or within_release(release, :release)
          ),
          found as (
            select bug_id, group_concat(release) as releases, min(source) as source from kb_fixed_in
            where release in asked
            group by bug_id order by bug_id desc limit iif(trim(:release) = '', 100, -1)
          )
          select key as bug, title, component, resolution, releases, source
          from found join bugs on bugs.id = bug_id order by created desc
      most_duplicated:
        title: Most duplicated
        description: The bugs that people keep filing again.
        hide_sql: true
        sql: |-
          with counted as (
            select master, count(*) as duplicates, substr(max(created), 1, 10) as last_filed from bugs
            where master != key and id in (
              select target_id from links where kind = 'has_duplicate'
              union select bug_id from links where kind = 'duplicate_of'
            )
            group by master order by duplicates desc, last_filed desc limit 100
          )
          select counted.master as bug, iif(key is null, '(not held)', title) as title, status, resolution, duplicates, last_filed
          from counted left join bugs on key = counted.master
          order by duplicates desc, last_filed desc
      regressions_by_component:
        title: Regressions by component
        description: Bugs with a regression keyword or title, a last good version, or a known cause.
        hide_sql: true
        sql: |-
          select product, component, count(*) as regressions,
                 sum(not bug_closed(status, resolution)) as unresolved,
                 substr(max(created), 1, 10) as last_filed
          from bugs
          where id in (
            select bug_id from keywords where keyword like '%regression%'
            union select bug_id from versions where kind = 'last_good'
            union select bug_id from changes where role = 'cause'
            union select rowid from bugs_fts where bugs_fts match 'title: regression'
          ) and master = key
          group by product, component order by regressions desc, product, component
      closed_without_fix:
        title: Closed with no known fix
        description: The latest closed bugs, duplicates aside, whose family names no fix, fixed version or advisory.
        hide_sql: true
        sql: |-
          with mended as materialized (
            select bug_id from changes where role = 'fix'
            union select bug_id from versions where kind = 'fixed_in'
            union select bug_id from advisories
          )
          select key as bug, title, component, status, resolution, substr(created, 1, 10) as filed,
                 (select count(*) from workarounds where bug_id = bugs.id) as workarounds
          from bugs
          where bug_closed(status, resolution) and bug_state(status, resolution) != 'duplicate' and master = key
            and not exists (select 1 from bugs kin where kin.family = bugs.family and +kin.id in mended)
          order by created desc limit 200
