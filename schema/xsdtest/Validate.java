import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import javax.xml.XMLConstants;
import javax.xml.transform.Source;
import javax.xml.transform.stream.StreamSource;
import javax.xml.validation.SchemaFactory;
import javax.xml.validation.Validator;
import org.xml.sax.SAXParseException;

/** Validates the files named on standard input against the schemas named as arguments, with Oozie's parser. */
public class Validate {
    public static void main(String[] schemas) throws Exception {
        List<Source> sources = new ArrayList<>();
        for (String schema : schemas) {
            sources.add(new StreamSource(new File(schema)));
        }
        SchemaFactory factory = SchemaFactory.newInstance(XMLConstants.W3C_XML_SCHEMA_NS_URI);
        Validator validator = factory.newSchema(sources.toArray(new Source[0])).newValidator();
        BufferedReader names = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String name = names.readLine(); name != null; name = names.readLine()) {
            try {
                validator.validate(new StreamSource(new File(name)));
                System.out.println("ok");
            } catch (SAXParseException e) {
                System.out.println("line " + e.getLineNumber() + ": " + e.getMessage().replace('\n', ' '));
            }
        }
    }
}
