//! Wraps a few activities in a process that takes `run` and replies with its `log`.

use emtf_dataflow::{Answer, Message, NoPartners, Options, Program, Run, Schedule, Settings, Xml};
use std::collections::BTreeSet;
use tempfile::TempDir;

pub const V2_0: &str = "http://docs.oasis-open.org/wsbpel/2.0/process/executable";
pub const V1_1: &str = "http://schemas.xmlsoap.org/ws/2003/03/business-process/";
pub const DRAFT: &str = "http://schemas.xmlsoap.org/ws/2004/03/business-process/";

const WSDL: &str = r#"<definitions targetNamespace="urn:t" xmlns:t="urn:t" xmlns="http://schemas.xmlsoap.org/wsdl/"
  xmlns:xsd="http://www.w3.org/2001/XMLSchema" xmlns:l="http://docs.oasis-open.org/wsbpel/2.0/plnktype"
  xmlns:p="http://docs.oasis-open.org/wsbpel/2.0/varprop">
<types><xsd:schema targetNamespace="urn:t" elementFormDefault="qualified">
  <xsd:element name="order"><xsd:complexType><xsd:sequence>
    <xsd:element name="id" type="xsd:int"/>
    <xsd:element name="note" type="xsd:string" minOccurs="0"/>
    <xsd:element name="item" type="xsd:double" minOccurs="0" maxOccurs="unbounded"/>
  </xsd:sequence><xsd:attribute name="rush" type="xsd:boolean"/></xsd:complexType></xsd:element>
  <xsd:element name="rushOrder" substitutionGroup="t:order"/>
</xsd:schema></types>
<message name="text"><part name="v" type="xsd:string"/></message>
<message name="pair"><part name="one" type="xsd:string"/><part name="two" type="xsd:string"/></message>
<message name="order"><part name="o" element="t:order"/></message>
<portType name="main">
  <operation name="run"><input message="t:text"/><output message="t:text"/><fault name="no" message="t:order"/></operation>
  <operation name="more"><input message="t:text"/><output message="t:text"/></operation>
  <operation name="place"><input message="t:order"/><output message="t:order"/></operation>
  <operation name="note"><input message="t:text"/></operation>
</portType>
<portType name="other">
  <operation name="ask"><input message="t:text"/><output message="t:text"/><fault name="no" message="t:order"/></operation>
  <operation name="check"><input message="t:order"/><output message="t:order"/></operation>
  <operation name="tell"><input message="t:text"/></operation>
</portType>
<portType name="back"><operation name="told"><input message="t:text"/></operation></portType>
<l:partnerLinkType name="main"><l:role name="r" portType="t:main"/></l:partnerLinkType>
<l:partnerLinkType name="other"><l:role name="r" portType="t:other"/><l:role name="back" portType="t:back"/></l:partnerLinkType>
<p:property name="key" type="xsd:string"/><p:propertyAlias propertyName="t:key" messageType="t:text" part="v"/>
</definitions>"#;

pub const CALLER: &str = "<partnerLink name='me' partnerLinkType='t:main' myRole='r'/><partnerLink name='other' partnerLinkType='t:other' partnerRole='r' myRole='back'/>";
pub const CALLEE: &str =
    "<partnerLink name='me' partnerLinkType='t:other' myRole='r' partnerRole='back'/>";
pub const RECEIVE: &str =
    "<receive partnerLink='me' operation='run' variable='in' createInstance='yes'/>";
pub const REPLY: &str = "<reply partnerLink='me' operation='run' variable='log'/>";
pub const JAVA: &str = "<extensionActivity><x:exec xmlns:x='http://schemas.oracle.com/bpel/extension' name='Java'>print(getVariableData(\"in\"))</x:exec></extensionActivity>";
pub const ORDER: &str = "<copy><from><literal><t:order rush='true'><t:id>1</t:id><t:item>2</t:item><t:item>3</t:item></t:order></literal></from><to variable='a'/></copy>";

/// A process whose activities begin on line 2. `[[A]]` in them appends A to the log, `[[=E]]`
/// appends the value of E, and `((T))` waits for the duration PT.
pub fn process(name: &str, dialect: &str, links: &str, activities: &str) -> String {
    let mut body = activities.to_owned();
    while let Some((before, rest)) = body.split_once("[[") {
        let (entry, after) = rest.split_once("]]").unwrap();
        let value = entry
            .strip_prefix('=')
            .map_or(format!("'{entry}'"), str::to_owned);
        let from = match dialect {
            V1_1 => {
                format!("<from expression=\"concat(b:getVariableData('log', 'v'), {value})\"/>")
            }
            _ => format!("<from>concat($log.v, {value})</from>"),
        };
        body = format!(
            "{before}<assign><copy>{from}<to variable='log' part='v'/></copy></assign>{after}"
        );
    }
    while let Some((before, rest)) = body.split_once("((T") {
        let (time, after) = rest.split_once("))").unwrap();
        body = match dialect {
            V1_1 => format!("{before}<wait for=\"'PT{time}'\"/>{after}"),
            _ => format!("{before}<wait><for>'PT{time}'</for></wait>{after}"),
        };
    }
    let import = if dialect == V1_1 {
        ""
    } else {
        "<import namespace='urn:t' location='t.wsdl' importType='http://schemas.xmlsoap.org/wsdl/'/>"
    };
    format!(
        "<process name='{name}' targetNamespace='urn:t' suppressJoinFailure='yes' xmlns='{dialect}' xmlns:b='{dialect}' xmlns:t='urn:t' \
         xmlns:xsd='http://www.w3.org/2001/XMLSchema'>{import}<partnerLinks>{links}</partnerLinks><variables>\
         <variable name='in' messageType='t:text'/><variable name='log' messageType='t:text'/><variable name='m' messageType='t:order'/>\
         <variable name='a' element='t:order'/><variable name='c' element='t:order'/><variable name='n' type='xsd:int'/></variables>\
         <correlationSets><correlationSet name='key' properties='t:key'/></correlationSets><sequence>\n{body}</sequence></process>"
    )
}

pub struct Fixture {
    pub folder: TempDir,
    pub options: Options,
}

impl Fixture {
    pub fn empty() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            options: Options::default(),
        }
        .with("t.wsdl", WSDL)
    }

    /// The activities stand between the `receive`, which empties the log, and the `reply`.
    pub fn in_dialect(dialect: &str, activities: &str) -> Self {
        let clear = if dialect == V1_1 {
            "<from expression=\"''\"/>"
        } else {
            "<from>''</from>"
        };
        let all = format!(
            "{RECEIVE}<assign><copy>{clear}<to variable='log' part='v'/></copy></assign>{activities}{REPLY}"
        );
        Self::empty().with("main.bpel", &process("main", dialect, CALLER, &all))
    }

    pub fn new(activities: &str) -> Self {
        Self::in_dialect(V2_0, activities)
    }

    pub fn with(self, file: &str, text: &str) -> Self {
        std::fs::write(self.folder.path().join(file), text).unwrap();
        self
    }

    pub fn on(mut self, engine: &str) -> Self {
        self.options.engine = Some(engine.parse().unwrap());
        self
    }

    pub fn load(&self) -> Program {
        Program::load(&[self.folder.path()], &self.options).unwrap()
    }

    /// Each finding but those about unused values, as `severity code: message`.
    pub fn findings(&self) -> Vec<String> {
        let project = emtf_bpel::load(&[self.folder.path()], &self.options).unwrap();
        let analyses = emtf_bpel::analyze(&project, emtf_bpel::Listing::Uses);
        let all = analyses.iter().flat_map(|analysis| &analysis.findings);
        all.filter(|it| it.code != "unused-definition")
            .map(|it| format!("{} {}: {}", it.severity, it.code, it.message))
            .collect()
    }

    /// Changes the text of the process.
    #[track_caller]
    pub fn edited(self, old: &str, new: &str) -> Self {
        let text = std::fs::read_to_string(self.folder.path().join("main.bpel")).unwrap();
        assert!(text.contains(old), "{old} is not in {text}");
        self.with("main.bpel", &text.replacen(old, new, 1))
    }

    /// The reply to one `run`, or the fault's name, or why the run stopped.
    pub fn outcome(&self) -> String {
        outcome(&self.load(), Schedule::InOrder)
    }

    /// All that many random schedules give.
    pub fn outcomes(&self) -> Vec<String> {
        let program = self.load();
        let all: BTreeSet<_> = (0..200)
            .map(|seed| outcome(&program, Schedule::Seeded(seed)))
            .collect();
        all.into_iter().collect()
    }

    /// Why a case, given as its TOML without a name, fails. Empty if it passes.
    pub fn failure(&self, case: &str) -> String {
        let text = format!("format = 1\nprocesses = ['.']\n[[case]]\nname = 'case'\n{case}");
        let suite =
            emtf_dataflow::suite::Suite::parse(&text, self.folder.path().join("suite.toml"))
                .unwrap();
        let failure = suite.cases()[0]
            .replay(&suite.program(&[], &self.options).unwrap())
            .failure;
        failure
            .unwrap_or_default()
            .replace(&format!("{}/", self.folder.path().display()), "")
    }
}

pub fn text(value: &str) -> Message {
    Message::new().with("v", Xml::text(value))
}

pub fn outcome(program: &Program, schedule: Schedule) -> String {
    let mut settings = Settings::default();
    settings.schedule = schedule;
    let mut run = Run::new(program, NoPartners, settings);
    let request = run.send(program.port(None, None, "run").unwrap(), text("in"));
    run.await_answer(request)
        .map_or_else(|stop| stop.to_string(), |answer| said(&answer))
}

pub fn said(answer: &Answer) -> String {
    match answer {
        Answer::Reply(reply) => reply.part("v").unwrap().string_value().to_string(),
        Answer::Fault(fault) => format!("fault {}", fault.name.local),
        other => format!("{other:?}"),
    }
}

pub fn log_of(activities: &str) -> String {
    Fixture::new(activities).outcome()
}

#[track_caller]
pub fn assert_has(text: &str, pieces: &[&str]) {
    for piece in pieces {
        assert!(text.contains(piece), "{piece:?} is not in:\n{text}");
    }
}

pub fn composite(content: &str) -> String {
    format!("<composite name='C' xmlns='http://xmlns.oracle.com/sca/1.0'>{content}</composite>")
}

pub fn wire(source: &str, target: &str) -> String {
    format!("<wire><source.uri>{source}</source.uri><target.uri>{target}</target.uri></wire>")
}
