//! A page in headless Chromium, driven through the DevTools protocol on a pair of pipes.

// Each test binary that includes this uses a part of it.
#![allow(dead_code)]

use std::io::{BufRead, BufReader, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

/// Chromium reads commands from descriptor 3, and answers on 4.
const LAUNCH: &str = r#"exec "${SHORELINE_CHROMIUM:-chromium}" "$@" 3<&0 4>&1 < /dev/null >&2"#;
const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --disable-dev-shm-usage --window-size=1280,900";
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Page {
    browser: Child,
    messages: Receiver<Value>,
    events: Vec<Value>,
    session: Value,
    last_id: u64,
    url: String,
    profile: TempDir,
}

impl Page {
    pub fn open(path: &Path) -> Self {
        Self::launch().load(path)
    }

    /// The page's own scripts do not run; [`Page::eval`] still does.
    pub fn open_without_scripts(path: &Path) -> Self {
        let mut page = Self::launch();
        page.call("Emulation.setScriptExecutionDisabled", json!({ "value": true }));
        page.load(path)
    }

    fn launch() -> Self {
        let profile = TempDir::new().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", LAUNCH, "sh"]).args(FLAGS.split(' '));
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        // Chromium's sandbox refuses to start as root.
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        command.stderr(std::fs::File::create(profile.path().join("log")).unwrap());
        let mut browser = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();

        let (answers, (sender, messages)) = (BufReader::new(browser.stdout.take().unwrap()), channel());
        let parse = |message: Vec<u8>| serde_json::from_slice::<Value>(&message).unwrap();
        std::thread::spawn(move || answers.split(0).map_while(Result::ok).try_for_each(|it| sender.send(parse(it))));
        let mut page =
            Self { browser, messages, events: vec![], session: Value::Null, last_id: 0, url: String::new(), profile };
        let target = page.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        page.session =
            page.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }))["sessionId"].take();
        for domain in ["Page", "Runtime", "Log", "Network"] {
            page.call(&format!("{domain}.enable"), json!({}));
        }
        page
    }

    fn load(mut self, path: &Path) -> Self {
        let encode = |&byte: &u8| match byte {
            b'/' | b'.' | b'-' | b'_' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
            _ => format!("%{byte:02X}"),
        };
        let path: String = path.canonicalize().unwrap().as_os_str().as_bytes().iter().map(encode).collect();
        self.url = format!("file://{path}");
        self.call("Page.setLifecycleEventsEnabled", json!({ "enabled": true }));
        let navigation = self.call("Page.navigate", json!({ "url": self.url }));
        assert!(navigation["errorText"].is_null(), "{navigation}");
        let is_load = |it: &Value| it["params"]["name"] == "load" && it["params"]["loaderId"] == navigation["loaderId"];
        while !self.events.iter().any(is_load) {
            let event = self.receive();
            self.events.push(event);
        }
        self
    }

    fn receive(&self) -> Value {
        self.messages.recv_timeout(PATIENCE).unwrap_or_else(|cause| {
            let log = std::fs::read_to_string(self.profile.path().join("log")).unwrap();
            panic!("Chromium does not answer ({cause}). It must be on the PATH, or in SHORELINE_CHROMIUM.\n{log}")
        })
    }

    /// The result of a method of the protocol.
    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({ "id": self.last_id, "method": method, "params": parameters });
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        // If the browser has gone, the wait for its answer says why.
        let _ = self.browser.stdin.as_ref().unwrap().write_all(format!("{request}\0").as_bytes());
        loop {
            let mut message = self.receive();
            if message["id"] == self.last_id {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    /// The value of a JavaScript expression, or of the promise that it gives.
    #[track_caller]
    pub fn eval(&mut self, expression: &str) -> Value {
        let parameters = json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        let mut answer = self.call("Runtime.evaluate", parameters);
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    /// The text of each visible element that matches.
    #[track_caller]
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let visible = format!("[...document.querySelectorAll({})].filter(it => it.checkVisibility())", json!(selector));
        serde_json::from_value(self.eval(&format!("{visible}.map(it => it.textContent.trim())"))).unwrap()
    }

    /// How many visible elements match.
    #[track_caller]
    pub fn count(&mut self, selector: &str) -> usize {
        self.texts(selector).len()
    }

    /// Scrolls to the first element that matches, and moves the mouse to its centre, which it returns.
    #[track_caller]
    pub fn hover(&mut self, selector: &str) -> Value {
        let centre = self.eval(&format!(
            "{{ const it = document.querySelector({});
                it.scrollIntoView({{ block: 'center', inline: 'center', behavior: 'instant' }});
                const box = it.getClientRects()[0];
                [box.x + box.width / 2, box.y + box.height / 2] }}",
            json!(selector),
        ));
        self.call("Input.dispatchMouseEvent", json!({ "type": "mouseMoved", "x": centre[0], "y": centre[1] }));
        centre
    }

    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        let at = self.hover(selector);
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Replaces the text of a field.
    #[track_caller]
    pub fn type_into(&mut self, selector: &str, text: &str) {
        self.click(selector);
        self.eval("document.activeElement.select()");
        self.call("Input.insertText", json!({ "text": text }));
    }

    /// Presses a key, such as `Enter`, `Escape` or `ArrowDown`.
    pub fn press(&mut self, key: &str) {
        let text = if key == "Enter" { "\r" } else { "" };
        self.call("Input.dispatchKeyEvent", json!({ "type": "keyDown", "key": key, "text": text }));
        self.call("Input.dispatchKeyEvent", json!({ "type": "keyUp", "key": key }));
    }

    /// Saves what the window shows as a PNG file.
    pub fn screenshot(&mut self, path: &Path) {
        let encoded = self.call("Page.captureScreenshot", json!({}))["data"].take();
        let bytes = self.eval(&format!("[...atob({encoded})].map(it => it.charCodeAt(0))"));
        std::fs::write(path, serde_json::from_value::<Vec<u8>>(bytes).unwrap()).unwrap();
    }

    /// The page has thrown nothing, logged no error, opened no dialog, and asked for nothing but itself.
    #[track_caller]
    pub fn assert_clean(&mut self) {
        // Events come in order, so this collects all that are due.
        self.eval("0");
        let is_fault = |event: &&Value| {
            let details = &event["params"];
            match event["method"].as_str().unwrap_or_default() {
                "Runtime.exceptionThrown" | "Page.javascriptDialogOpening" => true,
                "Runtime.consoleAPICalled" => details["type"] == "error" || details["type"] == "assert",
                "Log.entryAdded" => details["entry"]["level"] == "error",
                "Network.requestWillBeSent" => {
                    details["request"]["url"].as_str().is_some_and(|url| url != self.url && !url.starts_with("data:"))
                }
                _ => false,
            }
        };
        let faults: Vec<String> = self.events.iter().filter(is_fault).map(Value::to_string).collect();
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}

impl Drop for Page {
    /// Chromium ends, with the processes that it started, when its pipe closes.
    fn drop(&mut self) {
        drop(self.browser.stdin.take());
        while self.messages.recv_timeout(Duration::from_secs(20)).is_ok() {}
        let _ = self.browser.kill().and_then(|()| self.browser.wait());
    }
}
